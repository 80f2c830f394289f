"""A small synthetic dataset whose faults are known, because they are planted with knobs."""

from typing import Any

import numpy as np

from zslcore.datasets.dataset import Dataset
from zslcore.settings import Setting, resolve

SEEN, UNSEEN, UNRELATED, ATTRIBUTES, DIMENSIONS, SAMPLES = 32, 8, 4, 8, 24, 60

KNOBS = (
    Setting(
        "shift",
        "Shift",
        "How far the unseen classes lie from where their attributes say, in units of a centre's length.",
        0.8,
        high=3,
        steps=(0, 0.2, 0.4, 0.6, 0.8, 1, 1.25, 1.5, 2, 3),
    ),
    Setting(
        "overlap",
        "Overlap",
        "The spread of the samples around their class's centre, in the same units.",
        0.6,
        low=0.01,
        high=3,
        steps=(0.1, 0.2, 0.4, 0.6, 0.8, 1, 1.5, 2, 3),
    ),
    Setting(
        "imbalance",
        "Imbalance",
        "How many times larger the largest unseen class is than the smallest.",
        1.0,
        low=1,
        high=50,
        steps=(1, 2, 5, 10, 20, 50),
    ),
    Setting("draw", "Draw", "Seeds the random data.", 0, int, high=2**31 - 1, steps=tuple(range(10))),
)


def playground(**knobs: Any) -> Dataset:
    """Draw the dataset with these values of ``KNOBS``. ``unrelated_fraction`` mixes in its unrelated classes.

    A seen class's centre is a fixed linear function of its attributes. An unseen class's is moved by ``shift``: partly
    in a direction that all share, and partly in one of its own. Turning a knob changes nothing else about the draw.
    """
    values = resolve(KNOBS, knobs, "playground")
    random = np.random.default_rng(values["draw"])
    roles = np.repeat(["seen", "unseen", "unrelated"], [SEEN, UNSEEN, UNRELATED])
    vectors = random.random((len(roles), ATTRIBUTES))
    centres = _unit((vectors - 0.5) @ random.standard_normal((ATTRIBUTES, DIMENSIONS)))
    shared = _unit(centres[SEEN] + _unit(random.standard_normal(DIMENSIONS)))
    drift = _unit(shared + _unit(random.standard_normal((UNSEEN, DIMENSIONS))))
    centres[roles == "unseen"] = _unit(centres[roles == "unseen"] + values["shift"] * drift)
    centres[roles == "unrelated"] = _unit(random.standard_normal((UNRELATED, DIMENSIONS)))

    sizes = np.where(roles == "unrelated", 2 * SAMPLES, SAMPLES)
    sizes[roles == "unseen"] = np.ceil(SAMPLES * values["imbalance"] ** np.linspace(0, -1, UNSEEN))
    noise = random.standard_normal((len(roles), 2 * SAMPLES, DIMENSIONS)) / np.sqrt(DIMENSIONS)
    labels, place = np.nonzero(np.arange(2 * SAMPLES) < sizes[:, None])
    train = (roles[labels] == "seen") & (place < 0.8 * SAMPLES)
    turned = ",".join(f"{knob.name}={values[knob.name]:.10g}" for knob in KNOBS if values[knob.name] != knob.default)
    return Dataset(
        name="playground (synthetic)",
        features=(centres[labels] + values["overlap"] * noise[labels, place]).astype(np.float32),
        labels=labels,
        classes=tuple(f"{role} {(roles[: c + 1] == role).sum()}" for c, role in enumerate(roles)),
        roles=roles,
        class_vectors=vectors.astype(np.float32),
        attribute_names=tuple(f"attribute {letter}" for letter in "ABCDEFGH"),
        train=train,
        test=~train,
        description="Synthetic clouds of points, with knobs for domain shift, overlap and imbalance.",
    ).opened_from({"source": f"playground:{turned}" if turned else "playground"})


def _unit(x: np.ndarray) -> np.ndarray:
    return x / np.linalg.norm(x, axis=-1, keepdims=True)
