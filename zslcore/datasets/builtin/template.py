"""A small, complete example of the folder format, to fill in with one's own data."""

import io
import zipfile

import numpy as np

from zslcore.datasets.export import to_csv

_ATTRIBUTES = ("striped", "hooves", "hunts", "swims")
_CLASSES = {
    "horse": ("seen", 0, 1, 0, 0),
    "tiger": ("seen", 1, 0, 1, 0.3),
    "dolphin": ("seen", 0, 0, 0.6, 1),
    "wolf": ("seen", 0, 0, 1, 0.1),
    "clownfish": ("seen", 1, 0, 0, 1),
    "hippopotamus": ("seen", 0, 0.7, 0, 0.8),
    "zebra": ("unseen", 1, 1, 0, 0),
    "otter": ("unseen", 0, 0, 1, 0.8),
}


def template_files() -> dict[str, str]:
    """Return the text of ``classes.csv`` and ``samples.csv``. The features are made up from the attributes."""
    import pandas as pd

    classes = pd.DataFrame([(name, *row) for name, row in _CLASSES.items()], columns=["class", "role", *_ATTRIBUTES])
    random = np.random.default_rng(0)
    rows = classes.loc[classes.index.repeat(6)].reset_index(drop=True)
    features = rows[list(_ATTRIBUTES)].to_numpy() @ random.normal(size=(4, 6)) + random.normal(0, 0.1, (len(rows), 6))
    samples = pd.DataFrame(features.round(2), columns=[f"feature {number}" for number in range(1, 7)])
    seen, last = rows["role"] == "seen", rows.index % 6 == 5
    samples.insert(0, "class", rows["class"].mask(~seen & last, ""))
    samples.insert(1, "split", np.where(seen & ~last, "train", "test"))
    return {"classes.csv": to_csv(classes), "samples.csv": to_csv(samples)}


def template_zip() -> bytes:
    """Return the template as one file to download."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in template_files().items():
            archive.writestr(f"my-dataset/{name}", content)
    return buffer.getvalue()
