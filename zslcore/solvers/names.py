"""Class vectors that lie in the samples' space, such as encoded names, as a pool sees them. See docs/methods.md.

Samples and names each have a common offset, the *gap*. What tells classes apart is how a name differs from the other
names, and a sample from the other samples, so both are compared after their offsets have been taken away.
"""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from zslcore.solvers import shares
from zslcore.solvers.problem import Problem
from zslcore.tensors import group_means, one_thread, total, unit

MOST_SHARES = 2**25  # samples times classes; a fit from names holds a dozen tables of that size
SHARPNESS = 10.0  # of the first shares, for each standard deviation of the cosines
USUAL_NOISE, USUAL_NOISE_SAMPLES = 0.4, 5  # the variance within a class that a tiny pool is assumed to have
FEWEST_SAMPLES, LOOKED_AT = 16, 1000
#: The share of its name scores' squares that a pool of several classes can have in common, and what is added to that
#: for each share of the samples' variance that lies between the names' groups.
LEANING, LEANING_BY_GROUPS = 0.2, 4.0
DAMPED_DIRECTIONS, DAMPING_SAMPLES, DAMPING_SHRINKAGE = 24, 600, 8.0


@dataclass(frozen=True, eq=False)
class Names:
    """All C class vectors, of which those from ``first`` on compete for the pool.

    Parameters
    ----------
    offsets : (C, d)
        Each name less the mean name, scaled so that their dot products with the pool have a variance of 1.
    origin : (d,)
        Where the mean sample would be if all classes were equally common.
    damped : (d, r)
        Directions in which samples of one class vary; samples are multiplied by ``I - damped @ damped.T``.
    radius
        The samples' mean distance from the origin.
    counts : (C - first,)
        The pool samples to which each name is nearest.
    clarity
        How far a sample's best score stands above the others, over the variance of scores within a class.
    """

    offsets: Tensor
    first: int
    origin: Tensor
    damped: Tensor
    radius: Tensor
    counts: Tensor
    clarity: Tensor

    @classmethod
    def of(cls, problem: Problem) -> "Names":
        """Read the pool, which must not be empty, by its cosines to the names."""
        first = 0 if problem.generalized else problem.n_seen
        offsets = problem.vectors - problem.vectors[first:].mean(0)
        x, directions = shares.learned_from(problem.pool, len(offsets) - first, MOST_SHARES), unit(offsets[first:])
        scores = x @ offsets[first:].T
        deviation = (total(scores.square()) / scores.numel()).sqrt().clamp(min=1e-6)
        scores /= deviation
        guesses = shares.softmax(SHARPNESS * scores)
        counts, sums = guesses.sum(0), guesses.T @ x

        # A pool of few classes has its mean on their side, by as much as samples reach towards their own names.
        reach = total(sums * directions) / len(x)
        origin = x.mean(0) - reach * (counts[:, None] * directions).sum(0) / len(x)
        explained = total((sums @ offsets[first:].T / deviation).square() / counts[:, None]) / len(counts)
        freedom = (len(x) - (guesses.square().sum(0) / counts).sum()).clamp(min=0)
        noise = ((len(x) - explained).clamp(min=0) + USUAL_NOISE * USUAL_NOISE_SAMPLES) / (
            freedom + USUAL_NOISE_SAMPLES
        )
        clarity = _mean(scores.amax(1)) / noise
        return cls(offsets / deviation, first, origin, x[:0].T, _mean((x - origin).norm(dim=1)), counts, clarity)

    def place(self, x: Tensor) -> Tensor:
        """(n, d) Samples as they are compared with the ``directions``."""
        return placed(x, self.origin, self.damped)

    @property
    def directions(self) -> Tensor:
        """(C, d) The names among the placed samples."""
        return unit(_damp(self.offsets.clone(), self.damped))

    @property
    def among_samples(self) -> Tensor:
        """(C, d) The names moved across the gap, to lie among the samples as they were given."""
        return unit(self.origin + self.radius * unit(self.offsets))

    def scoring(self) -> tuple[Tensor, Tensor]:
        """Return weights (C, d) and intercepts (C,) that score placed samples as the ``offsets`` score given ones."""
        undamped = self.damped / (1 - self.damped.square().sum(0))
        weights = self.offsets + self.offsets @ undamped @ self.damped.T
        return self.radius * weights, (self.offsets * self.origin).sum(1)

    def damping(self, pool: Tensor, residuals: Tensor) -> "Names":
        """Damp the few directions in which ``residuals`` (n, d), placed samples less their classes' means, vary most.

        This gains as much as whitening by the whole scatter, for a small part of the work.
        """
        width = residuals.shape[1]
        usual = (total(residuals.square()) / width).clamp(min=1e-12)
        sketch = residuals.T @ (residuals @ residuals[:DAMPED_DIRECTIONS].T)
        with one_thread():
            basis = torch.linalg.qr(sketch).Q
            along = residuals @ basis
            variances, rotation = torch.linalg.eigh(along.T @ along)
        shrinkage = DAMPING_SHRINKAGE + 15 * (width / len(pool)) ** 2
        removed = 1 - (1 + variances.clamp(min=0) / usual / shrinkage).rsqrt()
        damped = basis @ rotation * removed.sqrt()
        radius = _mean(_damp(pool - self.origin, damped).norm(dim=1))
        return replace(self, damped=damped, radius=radius)


def little_to_learn(problem: Problem) -> str:
    """Say why a mixture of the pool would do worse than the names alone; nothing if it should do better.

    A mixture splits a pool of one broad class by its subjects. Such a pool leans as a whole towards one name, and the
    groups that the names make of it differ little.
    """
    if len(problem.pool) < FEWEST_SAMPLES:
        return f"there are fewer than {FEWEST_SAMPLES} samples"
    x, names = problem.pool[:LOOKED_AT], problem.unseen_vectors
    scores = x @ (names - names.mean(0)).T
    leaning = scores.mean(0).square().sum() / scores.square().mean(0).sum()
    groups = scores.argmax(1).unique(return_inverse=True)[1]
    count = int(groups.max()) + 1
    within = total((x - group_means(x, groups, count)[groups]).square()) / max(len(x) - count, 1)
    between = 1 - within / (total((x - x.mean(0)).square()) / (len(x) - 1)).clamp(min=1e-12)
    return "the samples look like one class" if leaning > LEANING + LEANING_BY_GROUPS * between else ""


def placed(x: Tensor, origin: Tensor, damped: Tensor) -> Tensor:
    """(n, d) Unit samples with the origin taken away and some directions damped, at unit length again."""
    x = _damp(x - origin, damped)
    return x.div_(x.norm(dim=1, keepdim=True).clamp(min=1e-12))


def _damp(x: Tensor, damped: Tensor) -> Tensor:
    """Multiply by ``I - damped @ damped.T``, in place, since a copy of a pool costs as much as the product."""
    return x.addmm_(x @ damped, damped.T, alpha=-1) if damped.numel() else x


def as_projection(problem: Problem, names: Names) -> Problem:
    """Return a problem for VSC in which every class is also seen: at its real centre if it has one, else at its name.

    The seen loss then holds a centre near its name, against the constraint that pulls it towards a cluster.
    """
    directions, n_seen = names.directions, problem.n_seen
    centres = torch.cat([names.place(problem.seen_means), directions[n_seen:]])
    return replace(
        problem,
        train=problem.train[:0],
        labels=problem.labels[:0],
        seen_means=centres,
        seen_centres=centres,
        vectors=torch.cat([directions, directions[n_seen:]]),
        pool=names.place(problem.pool),
        generalized=False,
        same_space=False,
    )


def _mean(values: Tensor) -> Tensor:
    with one_thread():
        return values.mean()
