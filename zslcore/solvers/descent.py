"""Stochastic gradient descent, as the methods that train on batches of samples share it."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.optim.adam import adam


class Chance:
    """Seeded random numbers. They are drawn on the CPU, so that every device gets the same ones."""

    def __init__(self, seed: int, device: torch.device) -> None:
        self._generator, self._device = torch.Generator().manual_seed(seed), device

    def normal(self, *shape: int) -> Tensor:
        """Draw from the standard normal distribution."""
        return torch.randn(shape, generator=self._generator).to(self._device)

    def uniform(self, *shape: int) -> Tensor:
        """Draw from between 0 and 1."""
        return torch.rand(shape, generator=self._generator).to(self._device)

    def rows(self, total: int, count: int) -> Tensor:
        """Draw ``count`` of ``total`` row numbers, with replacement."""
        return torch.randint(total, (count,), generator=self._generator).to(self._device)


class Adam:
    """Adam on some tensors, in place. PyTorch's own optimizer imports its compiler, which takes a second."""

    def __init__(self, weights: Sequence[Tensor], momentum: float = 0.9) -> None:
        self.weights, self.momentum = [weight.requires_grad_() for weight in weights], momentum
        self._means = [torch.zeros_like(weight) for weight in weights]
        self._squares = [torch.zeros_like(weight) for weight in weights]
        self._counters = [weight.new_zeros(()) for weight in weights]

    def step(self, loss: Tensor, rate: float) -> None:
        """Move the weights one step down the loss."""
        gradients = [gradient.contiguous() for gradient in torch.autograd.grad(loss, self.weights)]
        with torch.no_grad():
            adam(
                self.weights, gradients, self._means, self._squares, [], self._counters, fused=True, amsgrad=False,
                beta1=self.momentum, beta2=0.999, lr=rate, weight_decay=0, eps=1e-8, maximize=False,
            )  # fmt: skip


def decayed(rate: float, done: float) -> float:
    """Return the learning rate when this share of the training is done: half a cosine, down to 0."""
    return rate * (1 + math.cos(math.pi * done)) / 2
