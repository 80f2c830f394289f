"""Which samples to label. No label is read: a model's own doubts decide."""

import torch
from torch import Tensor

from zslcore.tensors import slices

MOST_CANDIDATES = 8192
FEWEST_NEIGHBOURS, MOST_NEIGHBOURS = 4, 100
LEAST_DOUBT = 0.05  # a whole cluster can be sure of the wrong name


def most_helpful(x: Tensor, probabilities: Tensor, count: int) -> Tensor:
    """(count,) The positions of the unit samples (n, d) whose labels would settle the most doubt, best first.

    A label speaks for its sample's nearest neighbours, half a class of them, as far as it resembles each. One sample
    after another is chosen to speak for the most doubt, a small margin in ``probabilities`` (n, C), that no earlier
    one speaks for as well.

    Examples
    --------
    >>> x = torch.tensor([[1.0, 0], [1, 0], [0, 1], [0, 1]])
    >>> most_helpful(x, torch.tensor([[1.0, 0], [1, 0], [0.5, 0.5], [0.5, 0.5]]), 2).tolist()
    [2, 0]
    """
    count = min(count, len(x))
    if not count:
        return torch.zeros(0, dtype=torch.long, device=x.device)
    best = torch.nn.functional.pad(probabilities, (0, 1)).topk(2).values
    doubt = LEAST_DOUBT + 1 - (best[:, 0] - best[:, 1])
    half_a_class = len(x) // (2 * int(probabilities.any(0).sum()))
    neighbours = min(max(half_a_class, FEWEST_NEIGHBOURS) + 1, MOST_NEIGHBOURS, len(x))
    found = [(x[rows] @ x.T).topk(neighbours) for rows in slices(len(x), len(x))]
    voices = torch.cat([part.values for part in found]).clamp(min=0).square()
    near = torch.cat([part.indices for part in found])

    spoken_for, doubts, chosen = torch.zeros_like(doubt), doubt[near], []
    taken = torch.zeros(len(x), dtype=torch.bool, device=x.device)
    for _ in range(count):
        gains = (voices - spoken_for[near]).clamp_(min=0).mul_(doubts).sum(1)
        sample = gains.masked_fill_(taken, -1).argmax()
        spoken_for[near[sample]] = torch.maximum(spoken_for[near[sample]], voices[sample])
        taken[sample] = True
        chosen.append(sample)
    return torch.stack(chosen)
