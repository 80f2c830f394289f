"""Opening photographs, and the small pictures that pages show."""

import warnings
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from zslcore.datasets import limits
from zslcore.datasets.dataset import Dataset
from zslcore.datasets.files import reading
from zslcore.errors import ZslError

THUMBNAIL_SIDE = 160
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF", "PPM")  # not EPS, which runs a program


def open_image(path: Path, enough: int | None = None) -> Image.Image:
    """Return a photograph upright and in RGB, with white behind whatever is transparent.

    If ``enough`` pixels a side will do, a large JPEG is decoded at a half, a quarter or an eighth of its size.
    """
    with reading(path, "a photograph"), warnings.catch_warnings(action="ignore"):
        if not path.is_file():
            raise ZslError(f"{path.name} is not a file; copy it again.")
        try:
            stored = Image.open(path, formats=[name for name in _FORMATS if name in _known_formats()])
        except Image.UnidentifiedImageError:
            raise ZslError(f"{path.name} is not a photograph in a known format; save it as JPEG or PNG.") from None
        with stored:
            limits.within(stored.width * stored.height, limits.PIXELS, path.name, "pixels", "scale it down")
            if enough:
                stored.draft(None, (enough, enough))
            image = ImageOps.exif_transpose(stored)
        if image.mode.startswith(("I", "F")):  # converting would clip what is deeper than 8 bits
            grey = np.asarray(image, dtype=np.float32)
            white = 65535 if image.mode.startswith("I;16") else max(float(grey.max()), 1)
            image = Image.fromarray((grey * 255 / white).clip(0, 255).round().astype(np.uint8))
        if image.has_transparency_data:
            image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
        return image.convert("RGB")


@cache
def _known_formats() -> set[str]:
    return set(Image.registered_extensions().values())


def shrunk(image: Image.Image, side: int = THUMBNAIL_SIDE) -> Image.Image:
    """Return a copy that fits in a square."""
    small = image.copy()
    small.thumbnail((side, side))
    return small


def thumbnail(dataset: Dataset, row: int, side: int = THUMBNAIL_SIDE) -> Image.Image | None:
    """Return a sample's picture, at most ``side`` pixels wide and high; None if it has none that can be read."""
    stored = None if dataset.images is None else dataset.images[row]
    if stored is None:
        return None
    try:
        return shrunk(open_image(stored, 2 * side) if isinstance(stored, Path) else Image.fromarray(stored), side)
    except ZslError:
        return None


def save_thumbnail(image: Image.Image, folder: Path, row: int) -> str:
    """Save a sample's small picture in a dataset's folder, and return its path there."""
    name = f"thumbnails/{row + 1:06}.jpg"
    (folder / name).parent.mkdir(exist_ok=True)
    shrunk(image).save(folder / name, quality=85)
    return name
