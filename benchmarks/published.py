"""The baselines: WDVSc as published, in plain PyTorch and scikit-learn, and the structured loss under plain L-BFGS.

Nothing here uses zslcore's methods.
"""

import contextlib
import time

import numpy as np
import torch
from sklearn.cluster import KMeans
from torch.nn.functional import normalize

EPOCHS = 5000


def sinkhorn(cost, epsilon=0.01, iterations=100, tolerance=0.1):
    """Log-domain Sinkhorn with uniform marginals, with the loose stopping rule of the authors' program."""
    kernel = -cost / epsilon
    u, v = (cost.new_zeros(side) for side in cost.shape)
    for _ in range(iterations):
        previous = u
        u = -np.log(len(u)) - (kernel + v).logsumexp(1)
        v = -np.log(len(v)) - (kernel + u[:, None]).logsumexp(0)
        if epsilon * (u - previous).abs().sum() < tolerance:
            break
    return (kernel + u[:, None] + v).exp()


def wdvsc(dataset, device="cpu", epochs=EPOCHS, beta=1e-3):
    """Return the seconds of the set-up and of the epochs, and the unseen accuracy."""
    start = time.perf_counter()
    torch.manual_seed(0)
    seen, unseen = (np.flatnonzero(dataset.roles == role) for role in ("seen", "unseen"))
    test = dataset.test & (dataset.sample_roles == "unseen")
    x, vectors = normalize(torch.tensor(dataset.features)), normalize(torch.tensor(dataset.class_vectors)).to(device)
    centres = normalize(torch.stack([x[dataset.train & (dataset.labels == c)].mean(0) for c in seen])).to(device)
    clusters = KMeans(len(unseen), n_init=10, random_state=0).fit(x[test].numpy()).cluster_centers_
    clusters = normalize(torch.tensor(clusters)).to(device)
    layers = torch.nn.Linear(vectors.shape[1], 2048), torch.nn.LeakyReLU(0.2), torch.nn.Linear(2048, x.shape[1])
    model = torch.nn.Sequential(*layers).to(device)
    optimizer = torch.optim.Adam(model.parameters(), 1e-4, weight_decay=5e-4)
    inputs = torch.cat([vectors[seen], vectors[unseen]])
    ready = time.perf_counter()
    for _ in range(epochs):
        optimizer.zero_grad()
        synthetic = normalize(model(inputs))
        cost = 2 - 2 * synthetic[len(seen) :] @ clusters.T
        fit = (synthetic[: len(seen)] - centres).square().sum(1).mean() / 2
        (fit + beta * (sinkhorn(cost.detach()) * cost).sum()).backward()
        optimizer.step()
    with torch.no_grad():
        predicted = unseen[(x[test] @ normalize(model(vectors[unseen])).cpu().T).argmax(1).numpy()]
    end, truth = time.perf_counter(), dataset.labels[test]
    return ready - start, end - ready, 100 * np.mean([(predicted[truth == c] == c).mean() for c in unseen])


def structured_objective(w, x, labels, margins, penalty):
    """Chen et al.'s Eq. 4 summed over the samples, plus the penalty."""
    scores = x @ w.T
    return (
        (scores + margins[labels]).amax(1) - scores.gather(1, labels[:, None])[:, 0]
    ).sum() + penalty * w.square().sum()


def structured_lbfgs(x, labels, margins, penalty, target, limit=300.0):
    """Return the seconds that ``torch.optim.LBFGS`` takes to reach the target objective, and where it got."""
    w = torch.zeros(len(margins), x.shape[1], requires_grad=True)
    optimizer = torch.optim.LBFGS([w], max_iter=10**6, history_size=10, line_search_fn="strong_wolfe")
    start, best = time.perf_counter(), np.inf

    def closure():
        nonlocal best
        optimizer.zero_grad()
        value = structured_objective(w, x, labels, margins, penalty)
        best = min(best, value.item())
        if best <= target or time.perf_counter() - start > limit:
            raise StopIteration
        value.backward()
        return value

    with contextlib.suppress(StopIteration):
        optimizer.step(closure)
    return time.perf_counter() - start, best
