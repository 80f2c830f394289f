"""A conditional Wasserstein GAN with a gradient penalty (Gulrajani et al., 2017), of one hidden layer on each side."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, leaky_relu

from zslcore.cache import stage
from zslcore.progress import Progress
from zslcore.solvers.descent import Adam, Chance, decayed

SLOPE = 0.2
NOISE = 32  # the noise that enters beside the class vector has this many dimensions
PENALTY = 10.0
CRITIC_STEPS = 5
BATCH = 128
MOMENTUM = 0.5


def _layer(inputs: int, outputs: int, chance: Chance) -> Tensor:
    return chance.normal(inputs, outputs) / math.sqrt(inputs)


class Generator(NamedTuple):
    """From a class vector and noise to a sample. ``scatter`` (d,) scales further noise that is added to the output."""

    first: Tensor
    first_bias: Tensor
    second: Tensor
    second_bias: Tensor
    scatter: Tensor

    @classmethod
    def random(cls, condition: int, hidden: int, width: int, chance: Chance) -> "Generator":
        """Start near the samples' mean, with half their scatter."""
        first, second = _layer(condition + NOISE, hidden, chance), _layer(hidden, width, chance) / 10
        return cls(first, first.new_zeros(hidden), second, first.new_zeros(width), first.new_full((width,), 0.5))

    def __call__(self, vectors: Tensor, chance: Chance) -> Tensor:
        """(n, d) One sample for each class vector."""
        inputs = torch.cat([vectors, chance.normal(len(vectors), NOISE) / math.sqrt(NOISE)], 1)
        hidden = leaky_relu(torch.addmm(self.first_bias, inputs, self.first), SLOPE)
        outputs = torch.addmm(self.second_bias, hidden, self.second)
        return outputs + self.scatter * chance.normal(*outputs.shape)


class Critic(NamedTuple):
    """From a sample and its class vector to a number that is higher for real samples."""

    of_sample: Tensor
    of_vector: Tensor
    bias: Tensor
    second: Tensor

    @classmethod
    def random(cls, condition: int, hidden: int, width: int, chance: Chance) -> "Critic":
        """Draw the weights."""
        first = _layer(width + condition, hidden, chance)
        return cls(first[:width].clone(), first[width:].clone(), first.new_zeros(hidden), _layer(hidden, 1, chance))

    def _hidden(self, x: Tensor, vectors: Tensor) -> Tensor:
        """(..., n, hidden) The layer before its leaky ReLU."""
        return x @ self.of_sample + torch.addmm(self.bias, vectors, self.of_vector)

    def __call__(self, x: Tensor, vectors: Tensor) -> Tensor:
        """(..., n) The critic's value."""
        return (leaky_relu(self._hidden(x, vectors), SLOPE) @ self.second)[..., 0]

    def loss(self, real: Tensor, fake: Tensor, vectors: Tensor, blend: Tensor) -> Tensor:
        """Return the mean of ``D(fake) - D(real) + 10 (|grad D| - 1)^2``; the gradient is ``blend`` of the way to fake.

        The layer is linear before its ReLU, so the gradient at the blend needs no pass of its own.
        """
        hidden = self._hidden(torch.stack([real, fake]), vectors)
        real_value, fake_value = (leaky_relu(hidden, SLOPE) @ self.second).mean((1, 2))
        between = torch.lerp(hidden[0].detach(), hidden[1].detach(), blend)
        slopes = between.sign_().clamp_(min=SLOPE)
        gradient = (slopes * self.second.T) @ self.of_sample.T
        return fake_value - real_value + PENALTY * (gradient.norm(dim=1) - 1).square().mean()


def generator_loss(
    fake: Tensor, vectors: Tensor, labels: Tensor, critic: Critic, guide: Tensor, weight: float
) -> Tensor:
    """Return the mean of ``-D(fake) - weight log p(y | fake)``; p is the softmax of the (S, d + 1) ``guide``."""
    scores = torch.addmm(guide[:, -1], fake, guide[:, :-1].T)
    return weight * cross_entropy(scores, labels) - critic(fake, vectors).mean()


@dataclass(frozen=True)
class Training:
    """The generator's steps, the hidden units, the first learning rate, the guide's weight and the seed."""

    steps: int
    hidden: int
    rate: float
    guidance: float
    seed: int


@stage
def train(
    x: Tensor, labels: Tensor, vectors: Tensor, guide: Tensor, training: Training, progress: Progress
) -> Generator:
    """Train a generator of the samples x, whose classes have these vectors, and which the ``guide`` classifies."""
    chance = Chance(training.seed, x.device)
    sizes = (vectors.shape[1], training.hidden, x.shape[1])
    generator, critic = Generator.random(*sizes, chance), Critic.random(*sizes, chance)
    generator_adam, critic_adam = Adam(generator, MOMENTUM), Adam(critic, MOMENTUM)
    with torch.enable_grad():
        for step in range(training.steps):
            progress("Training the generator", step / training.steps)
            rate = decayed(training.rate, step / training.steps)
            for rows in chance.rows(len(x), CRITIC_STEPS * BATCH).split(BATCH):
                conditions = vectors[labels[rows]]
                with torch.no_grad():
                    fake = generator(conditions, chance)
                critic_adam.step(critic.loss(x[rows], fake, conditions, chance.uniform(BATCH, 1)), rate)
            fake = generator(conditions, chance)
            generator_adam.step(generator_loss(fake, conditions, labels[rows], critic, guide, training.guidance), rate)
    return Generator(*(weight.detach() for weight in generator))
