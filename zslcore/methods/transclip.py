"""Zanella et al., "Boosting Vision-Language Models with Transduction", NeurIPS 2024.

A Gaussian mixture of the pool, whose shares are held near the names' own answers and near those of each sample's
nearest neighbours. Transductive, and for class vectors in the samples' space.
"""

import torch
from torch import Tensor

from zslcore.methods.cosine import FromNames
from zslcore.progress import Progress
from zslcore.settings import Setting
from zslcore.solvers import clustering, shares
from zslcore.solvers.problem import Problem
from zslcore.tensors import group_sums, slices, unit

MOST_SAMPLES = 16_384  # the graph compares every pair
INNER_ROUNDS = 5
MIXTURE_WEIGHT = 1 / 50
SAME_SAMPLE = 1 - 1e-5
LEAST_VARIANCE = 1e-3  # of the mean variance; an encoder may have constant dimensions
#: The samples' cosines to the names vary by about 0.04 from an encoder of images, and by more from one of sentences.
IMAGE_SCALE, TEXT_SCALE, TEXT_DEVIATION = 100.0, 20.0, 0.06


class TransCLIP(FromNames, isolated=False):
    """Shares ``z ~ softmax(scale * cos) * exp(g / 50 + (W z + W'z) / 2k)``, with g a Gaussian's log-density.

    A new sample takes one such step from the pool's final shares, so the model keeps the pool.
    """

    name = "transclip"
    title = "TransCLIP"
    transductive = True
    needs_same_space = True
    settings = (
        Setting(
            "logit_scale",
            "Logit scale",
            "Multiplies the cosines to the names; by default 100, or 20 where they vary as widely as between texts.",
            None,
            low=0.1,
            high=1000,
            steps=(5, 10, 20, 30, 50, 100, 200),
        ),
        Setting(
            "neighbors", "Neighbours", "Each sample's links in the graph.", 3, int, "k", high=100, steps=(0, 1, 3, 10)
        ),
        Setting("rounds", "Rounds", "Updates of the means and variances.", 10, int, high=200, steps=(0, 1, 3, 10, 30)),
    )

    samples_: Tensor | None = None

    def _fit(self, problem: Problem, progress: Progress) -> None:
        self._fit_cosine(problem)
        x = clustering.thinned(problem.keeping(problem.usable).pool, MOST_SAMPLES)
        if not len(x):
            return
        first = 0 if problem.generalized else problem.n_seen
        self.names_, self.scale_ = problem.vectors, self.params["logit_scale"] or _scale(x, problem.vectors[first:])
        self.means_, self.variance_ = problem.vectors.clone(), torch.full_like(x[0], 1 / x.shape[1])
        links, near = _nearest(x, x, self.params["neighbors"])
        z = shares.softmax(self.scale_ * x @ self.names_[first:].T)
        for step in range(self.params["rounds"] + 1):
            progress("Fitting TransCLIP", step / (self.params["rounds"] + 1))
            own = self._without_graph(x)[:, first:]
            for _ in range(INNER_ROUNDS):
                z = shares.softmax(own + self._graph_weight * _both_ways(links, near, z))
            if step < self.params["rounds"]:
                self.means_[first:], self.variance_ = _gaussians(x, z)
        self.samples_, self.shares_ = x, torch.nn.functional.pad(z, (first, 0))
        self.weakest_links_ = links[:, -1] if links.shape[1] else torch.full_like(x[:, 0], 2)
        self.centres_ = torch.cat([self.centres_[:first], self.means_[first:]])

    @property
    def _graph_weight(self) -> float:
        return 1 / (2 * max(self.params["neighbors"], 1))

    def _without_graph(self, x: Tensor) -> Tensor:
        """(n, S + U) The logits of the names and of the Gaussians, but for what all classes have in common."""
        precise = MIXTURE_WEIGHT * self.means_ / self.variance_
        return torch.addmm(-0.5 * (precise * self.means_).sum(1), x, (precise + self.scale_ * self.names_).T)

    def _scores(self, x: Tensor) -> Tensor:
        if self.samples_ is None:
            return super()._scores(x)
        votes = []
        for rows in slices(len(x), len(self.samples_)):
            cosines = _cosines_to_others(x[rows], self.samples_)
            links, near = cosines.topk(min(self.params["neighbors"], len(self.samples_) - 1))
            incoming = cosines * (cosines >= self.weakest_links_ - 1e-6)
            votes.append(incoming.scatter_add_(1, near, links) @ self.shares_)
        return (self._without_graph(x) + self._graph_weight * torch.cat(votes)) / self.scale_


def _scale(x: Tensor, names: Tensor) -> float:
    deviation = (x[:1000] @ names.T).std(correction=0)  # over the samples too, or a few names would say little
    return TEXT_SCALE if deviation > TEXT_DEVIATION else IMAGE_SCALE


def _cosines_to_others(x: Tensor, samples: Tensor) -> Tensor:
    cosines = x @ samples.T
    return cosines.masked_fill_(cosines > SAME_SAMPLE, 0)


def _nearest(x: Tensor, samples: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """(n, k) each: the cosines to each sample's nearest other samples, and their positions."""
    count = min(count, len(samples) - 1)
    found = [_cosines_to_others(x[rows], samples).topk(count) for rows in slices(len(x), len(samples))]
    return torch.cat([part.values for part in found]), torch.cat([part.indices for part in found])


def _both_ways(links: Tensor, near: Tensor, z: Tensor) -> Tensor:
    """(n, C) ``W z + W'z`` for the graph in which sample i has the ``links[i]`` to the samples ``near[i]``."""
    votes = torch.zeros_like(z)
    for weight, other in zip(links.T, near.T, strict=True):
        votes += weight[:, None] * z[other] + group_sums(weight[:, None] * z, other, len(z))
    return votes


def _gaussians(x: Tensor, z: Tensor) -> tuple[Tensor, Tensor]:
    """Return the unit means (C, d) and the variance (d,) that all classes share."""
    sums = z.T @ x
    means = unit(sums / z.sum(0)[:, None])
    squares = x.square().sum(0) + (z.sum(0)[:, None] * means.square() - 2 * sums * means).sum(0)
    return means, squares.clamp(min=LEAST_VARIANCE * float(squares.mean()) + 1e-9) / len(x)
