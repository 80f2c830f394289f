"""The settings that every method has."""

from zslcore.settings import Setting

WHITENED = {"features": ("whitened",)}
UNITS = ("auto", "shared", "own")
COMMON = (
    Setting(
        "features",
        "Feature space",
        "whitened evens out the seen classes' scatter; l2 is the papers' unit length; raw and standardized keep size.",
        "whitened",
        str,
        choices=("whitened", "l2", "standardized", "raw"),
        paper="l2",
    ),
    Setting(
        "recipe",
        "Recipe",
        "fast is the tuned path; paper switches every default to the published one and can take minutes.",
        "fast",
        str,
        choices=("fast", "paper"),
    ),
    Setting("seed", "Seed", "Seeds every random choice of the method.", 0, int, high=2**31 - 1, steps=tuple(range(10))),
    Setting(
        "feature_units",
        "Units of the features",
        "Whether the features share one unit, as an encoder's do, or each has its own; auto tries both.",
        "auto",
        str,
        choices=UNITS,
        when=WHITENED,
    ),
    Setting(
        "attribute_units",
        "Units of the attributes",
        "Whether the attributes share one unit or each has its own; auto tries both on the seen classes.",
        "auto",
        str,
        choices=UNITS,
        when={"features": ("whitened", "standardized", "raw")},
    ),
    Setting(
        "dimensions",
        "Dimensions",
        "Wider features are reduced to this many before whitening, and to at most half the training samples.",
        512,
        int,
        "d",
        low=2,
        high=8192,
        steps=(32, 64, 128, 256, 512, 768, 1024),
        when=WHITENED,
    ),
    Setting(
        "shrinkage",
        "Shrinkage",
        "More shrinkage whitens less; by default it grows as training samples get scarcer.",
        None,
        symbol="α",
        low=1e-3,
        steps=(0.01, 0.03, 0.1, 0.3, 1, 3, 10, 100),
        when=WHITENED,
    ),
)
