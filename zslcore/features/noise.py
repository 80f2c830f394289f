"""Telling blank rows and noise from samples.

Scaling to unit length can put such rows anywhere, and many of them form a tight cluster that passes for a class. But
each feature of real samples has its own mean and spread, the *profile*, and in noise all features are alike. A row is
noise if its own mean and spread explain it far better than the profile does.
"""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from zslcore.features.spaces import Space, Table
from zslcore.tensors import slices

MOST_SAMPLES, MOST_COLUMNS = 1000, 256
SPARSE = 0.25  # a row with fewer non-zero values, such as a count of words, is not taken for noise
LEAST_LIMIT = 0.05
EVIDENCE = 4.0  # the log-likelihood by which noise must win over all columns together, however few they are


def with_profile(space: Space, train: Table, labels: Tensor) -> Space:
    """Return the space with the profile of the training samples, and the limit beyond which a row is noise.

    The limit must let unseen classes pass, so it comes from scoring each half of the classes by the other's profile.
    """
    sample = train[:MOST_SAMPLES]
    x = _columns(space, sample, labels.device)
    odd = labels[:MOST_SAMPLES].unique(return_inverse=True)[1] % 2 == 1
    if not odd.any():
        return space
    scores = torch.cat([_noisiness(x[odd], _profile(x[~odd])), _noisiness(x[~odd], _profile(x[odd]))])
    usual, high = scores.quantile(x.new_tensor([0.5, 0.99])).tolist()
    limit = max(2 * high - usual, LEAST_LIMIT) + EVIDENCE / x.shape[1]
    return replace(space, profile=_profile(x), noise_limit=limit, blank_is_noise=not bool(_blank(sample, x).any()))


def is_noise(space: Space, features: Table, device: torch.device) -> Tensor:
    """(n,) Whether each row is noise. In a space without a profile, only a blank one can be."""
    found = torch.zeros(features.shape[0], dtype=torch.bool, device=device)
    if space.profile is None and not space.blank_is_noise:
        return found
    for rows in slices(*features.shape):
        part = features[rows]
        x = _columns(space, part, device)
        if space.profile is not None:
            dense = (x != 0).float().mean(1) > SPARSE
            found[rows] = dense & (_noisiness(x, space.profile) > space.noise_limit)
        if space.blank_is_noise:
            found[rows] |= _blank(part, x)
    return found


def _blank(features: np.ndarray, columns: Tensor) -> Tensor:
    """(n,) Whether each row is all zeros. Only those whose ``columns`` are need to be read whole."""
    blank = ~columns.any(1)
    whole = ~features[blank.cpu().numpy()].any(1)
    return blank.masked_scatter(blank, torch.tensor(whole, device=blank.device))


def _columns(space: Space, features: np.ndarray, device: torch.device) -> Tensor:
    """Return evenly spaced columns: as they are if the space keeps size, and else as directions."""
    step = -(-features.shape[1] // MOST_COLUMNS)
    if space.centre is not None:
        return torch.tensor(features[:, ::step], dtype=torch.float32, device=device)
    scale = None if space.scale is None else space.scale[::step]
    return Space(root=space.root, scale=scale).prepared(features[:, ::step], device)


def _profile(x: Tensor) -> Tensor:
    """(2, k) Each column's mean and standard deviation, which is at least a quarter of the usual one."""
    deviation = x.std(0, correction=0)
    usual = deviation[deviation > 0].median().nan_to_num(1.0)
    return torch.stack([x.mean(0), deviation.clamp(min=usual / 4)])


def _noisiness(x: Tensor, profile: Tensor) -> Tensor:
    """(n,) The log-likelihood, for each column, of a row's own mean and spread over that of the profile."""
    mean, deviation = profile
    own_mean = x.mean(1, keepdim=True)
    least = deviation.median() * max(1 / 4, EVIDENCE / x.shape[1])  # a few columns are often alike by chance
    own_deviation = (x - own_mean).square().mean(1, keepdim=True).sqrt().clamp(min=least)
    return _surprise(x, mean, deviation) - _surprise(x, own_mean, own_deviation)


def _surprise(x: Tensor, mean: Tensor, deviation: Tensor) -> Tensor:
    """(n,) The mean negative log-density of Student's t with 4 degrees of freedom, which forgives a few odd values."""
    return (2.5 * (((x - mean) / deviation).square() / 4).log1p() + deviation.log()).mean(1)
