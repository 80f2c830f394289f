"""Linear classifiers under a convex loss, by preconditioned L-BFGS.

Two things make this fast. A line search needs no matrix product, because the scores are linear along the line. And the
one-vs-rest classifiers are independent problems, so each has its own curvature estimate and step, in one batch.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor

from zslcore.cache import stage
from zslcore.progress import Progress, silent
from zslcore.solvers.clustering import thinned
from zslcore.tensors import one_thread, total

MEMORY = 8
PRECONDITIONER_RANK = 192


class Loss(Protocol):
    """A sum over samples of a convex function of the (S, n) scores."""

    @property
    def separable(self) -> bool:
        """Whether each class's row is a problem of its own."""

    @property
    def curvature(self) -> float:
        """The typical second derivative near the optimum."""

    def value(self, scores: Tensor) -> Tensor:
        """Return the loss."""

    def gradient(self, scores: Tensor) -> Tensor:
        """(S, n) Its derivative."""


def one_hot(labels: Tensor, count: int) -> Tensor:
    """(S, n) 1 where the sample is of the class."""
    return (labels == torch.arange(count, device=labels.device)[:, None]).float()


class SquaredHinge:
    """One-vs-rest: ``sum max(0, 1 - y u.x)^2``, with y = 1 for the sample's class and -1 for the others."""

    separable = True

    def __init__(self, labels: Tensor, count: int) -> None:
        self.signs = 2 * one_hot(labels, count) - 1
        self.curvature = min(2.0, 20 / count)

    def _violations(self, scores: Tensor) -> Tensor:
        return (self.signs * scores).neg_().add_(1).relu_()

    def value(self, scores: Tensor) -> Tensor:
        """Return the loss."""
        return total(self._violations(scores).square())

    def gradient(self, scores: Tensor) -> Tensor:
        """(S, n) Its derivative."""
        return self._violations(scores).mul_(self.signs).mul_(-2)


class Structured:
    """Crammer and Singer's loss with (S, S) margins: ``sum max_i (margin(i, y) + u_i.x - u_y.x)`` (Chen et al., Eq. 4).

    A positive ``temperature`` softens the maximum. With no margins and temperature 1 this is logistic regression.
    """

    separable = False

    def __init__(self, labels: Tensor, margins: Tensor, temperature: float) -> None:
        self.labels, self.margins, self.temperature = labels[None], margins[:, labels], temperature
        self.curvature = 0.015 / len(margins) / max(temperature, 1e-3)

    def value(self, scores: Tensor) -> Tensor:
        """Return the loss."""
        raised, t = scores + self.margins, self.temperature
        highest = t * (raised / t).logsumexp(0) if t else raised.amax(0)
        return (highest - scores.gather(0, self.labels)[0]).double().sum().float()

    def gradient(self, scores: Tensor) -> Tensor:
        """(S, n) Its derivative; the temperature must be positive."""
        raised = scores + self.margins
        # The floor keeps the exponentials out of the subnormal range, where a CPU is many times slower.
        shares = raised.sub_(raised.amax(0)).div_(self.temperature).clamp_(min=-30).exp_()
        return shares.div_(shares.sum(0)).scatter_add_(0, self.labels, -torch.ones_like(shares[:1]))


@dataclass(frozen=True, eq=False)
class Design:
    """Samples with a constant column for the intercept (n, d + 1), their mean, and their main directions."""

    x: Tensor
    mean: Tensor
    directions: Tensor
    scatter: Tensor
    remainder: float

    def preconditioner(self, curvature: float, penalty: float) -> Callable[[Tensor], Tensor]:
        """Return a cheap product with about the inverse of ``2 penalty I + curvature X'X``."""
        outside = 1 / (2 * penalty + curvature * self.remainder)
        change = 1 / (2 * penalty + curvature * self.scatter) - outside
        return lambda g: torch.addmm(g, g @ self.directions * change, self.directions.T, beta=outside)


@stage
def design_of(samples: Tensor) -> Design:
    """Append the constant and sketch the scatter from some of the rows, which must be in random order."""
    x = torch.nn.functional.pad(samples, (0, 1), value=1.0)
    some = thinned(x, 8 * PRECONDITIONER_RANK)
    sketch = some.T @ (some @ some[:PRECONDITIONER_RANK].T)
    with one_thread():
        basis = torch.linalg.qr(sketch).Q
        inside = some @ basis
        values, vectors = torch.linalg.eigh(inside.T @ inside * (len(x) / len(some)))
    rest = (total(x.square()) - values.sum()).clamp(min=0) / max(x.shape[1] - len(values), 1)
    return Design(x, samples.mean(0), basis @ vectors, values.clamp(min=0), float(rest))


def minimise(
    design: Design,
    loss: Loss,
    penalty: float,
    start: Tensor,
    mix: Tensor | None = None,
    tolerance: float = 2e-4,
    steps: int = 300,
    progress: Progress = silent,
) -> Tensor:
    """Minimise ``loss(mix @ w @ x.T) + penalty * |w|^2`` over w, shaped like ``start``.

    Stops once two steps in a row each gain less than ``tolerance`` of the objective.
    """
    x, separate = design.x, loss.separable and mix is None
    precondition = design.preconditioner(loss.curvature, penalty)

    def dot(a: Tensor, b: Tensor) -> Tensor:
        rows = (a * b).sum(1, keepdim=True)
        return rows if separate else rows.sum(0, keepdim=True)

    def score(w: Tensor) -> Tensor:
        return (w if mix is None else mix @ w) @ x.T

    def gradient(w: Tensor, derivative: Tensor) -> Tensor:
        return (derivative @ x if mix is None else mix.T @ (derivative @ x)) + 2 * penalty * w

    w, scores = start, score(start)
    g = gradient(w, loss.gradient(scores))
    objective = float(loss.value(scores) + penalty * total(w.square()))
    history: deque[tuple[Tensor, Tensor, Tensor]] = deque(maxlen=MEMORY)
    scale, calm = torch.ones_like(dot(w, w)), 0
    for step in range(steps):
        progress("Training the seen classifiers", 1 - 0.85**step)
        direction, coefficients = -g, []
        for s, y, rho in reversed(history):
            coefficients.append(rho * dot(s, direction))
            direction.addcmul_(coefficients[-1], y, value=-1)
        direction = scale * precondition(direction)
        for s, y, rho in history:
            direction.addcmul_(coefficients.pop() - rho * dot(y, direction), s)

        along = score(direction)
        length, derivative = _line_search(
            loss,
            scores,
            along,
            dot,
            dot(g, direction),
            2 * penalty * dot(w, direction),
            2 * penalty * dot(direction, direction),
        )
        s = length * direction
        w, scores = w + s, scores.addcmul_(length, along)
        before, objective = objective, float(loss.value(scores) + penalty * total(w.square()))
        calm = calm + 1 if abs(before - objective) <= tolerance * objective else 0
        if calm == 2:
            break
        y = gradient(w, derivative) - g
        g, bend = g + y, dot(s, y)
        usable = bend > 1e-20
        history.append((s, y, torch.where(usable, 1 / bend, 0)))
        scale = torch.where(usable, bend / dot(y, precondition(y)), scale)
    return w


def _line_search(
    loss: Loss,
    scores: Tensor,
    along: Tensor,
    dot: Callable[[Tensor, Tensor], Tensor],
    first_slope: Tensor,
    penalty_slope: Tensor,
    penalty_bend: Tensor,
) -> tuple[Tensor, Tensor]:
    """Find steps at which the slope has nearly vanished, by safeguarded secants. Also return the loss's derivative."""
    low, low_slope = torch.zeros_like(first_slope), first_slope
    high, high_slope = torch.full_like(low, torch.inf), torch.zeros_like(low)
    length = torch.ones_like(low)
    for remaining in reversed(range(12)):
        derivative = loss.gradient(torch.addcmul(scores, length, along))
        slope = dot(derivative, along) + penalty_slope + length * penalty_bend
        # A classifier that has converged has only rounding noise for a slope, and must not hold up the others.
        done = slope.abs() <= 0.3 * first_slope.abs() + 1e-4 * first_slope.abs().max()
        if not remaining or done.all():
            break
        short = slope < 0
        low, low_slope = torch.where(short, length, low), torch.where(short, slope, low_slope)
        high, high_slope = torch.where(short, high, length), torch.where(short, high_slope, slope)
        between = low + (high - low) * (low_slope / (low_slope - high_slope)).nan_to_num(0.5).clamp(0.15, 0.85)
        length = torch.where(done, length, torch.where(high.isinf(), 2.5 * length, between))
    return length, derivative
