"""Xian, Lorenz, Schiele and Akata, "Feature Generating Networks for Zero-Shot Learning", CVPR 2018.

A Wasserstein GAN learns to make samples from class vectors, and a classifier of the seen classes keeps them
recognisable. Samples made for the unseen classes then train an ordinary softmax classifier. Inductive.
"""

import math

import torch

from zslcore.methods.base import Method
from zslcore.progress import Progress
from zslcore.settings import Setting
from zslcore.solvers import adversarial, logistic
from zslcore.solvers.coordinates import WHITENING, Coordinates, class_embedding
from zslcore.solvers.descent import Chance
from zslcore.solvers.problem import Problem

COMPONENTS = 512  # wider samples are made in this many principal components
VECTOR_LENGTH = 4.0
GUIDE_PENALTY = 0.1
TOLERANCE = 1e-3


class FCLSWGAN(Method, isolated=False):
    """A softmax classifier, trained on the seen classes' samples and on generated samples of the unseen classes."""

    name = "f-clswgan"
    title = "f-CLSWGAN"
    settings = (
        Setting(
            "classifier_weight",
            "Classifier weight",
            "The weight of the seen classifier's loss on generated samples; 0 gives f-WGAN.",
            1.0,
            symbol="β",
            high=100,
            steps=(0, 0.01, 0.1, 0.3, 1, 3),
            tune=(0.1, 1.0, 3.0),
        ),
        Setting(
            "generator_steps",
            "Generator steps",
            "Each follows five steps of the critic; by default 100, and 2 more for each seen class.",
            None,
            int,
            low=1,
            high=100_000,
            steps=(25, 50, 100, 200, 400),
        ),
        Setting(
            "learning_rate",
            "Learning rate",
            "Adam's step size at the start, for the generator and the critic.",
            0.003,
            low=1e-6,
            high=0.1,
            steps=(0.0003, 0.001, 0.003, 0.01),
        ),
        Setting(
            "hidden",
            "Hidden units",
            "The width of the generator's and the critic's hidden layer.",
            256,
            int,
            low=1,
            high=8192,
            steps=(32, 64, 128, 256, 512, 1024),
        ),
        Setting(
            "generated",
            "Generated samples",
            "How many samples are made for each unseen class.",
            100,
            int,
            low=1,
            high=5000,
            steps=(10, 30, 100, 300),
        ),
        Setting(
            "regularization",
            "Regularization",
            "The penalty on the final classifiers' squared length, beside the loss summed over samples.",
            0.3,
            symbol="λ",
            low=1e-3,
            high=1e6,
            steps=(0.01, 0.03, 0.1, 0.3, 1, 3, 10),
            tune=(0.1, 0.3, 1.0),
        ),
        WHITENING,
    )

    def is_slow(self, size: int) -> bool:
        """Say that every fit takes seconds."""
        return True

    def _fit(self, problem: Problem, progress: Progress) -> None:
        p, n_seen = self.params, problem.n_seen
        coordinates = Coordinates.of(problem.train, COMPONENTS)
        x = coordinates(problem.train)
        vectors = VECTOR_LENGTH * class_embedding(problem.vectors, n_seen, p["vector_whitening"])
        size = math.sqrt(x.shape[1])  # the networks see samples with a mean variance of 1 a dimension

        guide = logistic.among_classes(size * x, problem.labels, GUIDE_PENALTY * size**2, progress, TOLERANCE)
        steps = p["generator_steps"] or 100 + 2 * n_seen
        training = adversarial.Training(
            steps, p["hidden"], p["learning_rate"], size * p["classifier_weight"], p["seed"]
        )
        generator = adversarial.train(size * x, problem.labels, vectors[:n_seen], guide, training, progress)

        chance = Chance(p["seed"] + 1, x.device)
        unseen = torch.arange(n_seen, len(vectors), device=x.device).repeat(p["generated"])
        samples = torch.cat([x, generator(vectors[unseen], chance) / size])
        labels = torch.cat([problem.labels, unseen])
        order = chance.uniform(len(labels)).argsort(stable=True)
        final = logistic.among_classes(samples[order], labels[order], p["regularization"], progress, TOLERANCE)
        self.centres_, self.intercepts_ = coordinates.outside(final[:, :-1], final[:, -1])
