"""Build the Alphabets dataset from ``alphabets/classes.csv`` and the Debian font packages in ``alphabets/fonts.tsv``.

sudo apt-get install $(grep -v '^#' data/alphabets/fonts.tsv | cut -f1)
pip install fonttools transformers
python data/build_alphabets.py
"""

import csv
import shutil
import subprocess
from pathlib import Path

import numpy as np
import torch
from fontTools.ttLib import TTFont
from PIL import Image, ImageDraw, ImageFont

from zslcore.datasets.builtin.alphabets import FOLDER, SYMBOLS
from zslcore.datasets.defaults import IMAGE_MODEL
from zslcore.features.encoders import ImageEncoder

SIDE, INK, DRAWN, ENCODED = 32, 26, 128, 64  # pixels: the image, the glyph in it, the glyph as drawn, the model's input
DIMENSIONS = 256
HELD_OUT = 5  # one face in this many gives the seen classes' test samples


def choose_faces(package: str, count: int, characters: str) -> list[Path]:
    """Return ``count`` of a package's faces that have every character, spread evenly over their names."""
    listing = subprocess.run(["dpkg", "-L", package], capture_output=True, text=True, check=True).stdout
    files = {path.stem: path for path in map(Path, sorted(listing.splitlines())) if path.suffix in (".ttf", ".otf")}
    plain = [path for name, path in sorted(files.items()) if "smallcaps" not in name.lower()]
    able = [path for path in plain if set(characters) <= covered(path)]
    return [able[round(position)] for position in np.linspace(0, len(able) - 1, min(count, len(able)))]


def covered(face: Path) -> set[str]:
    """Return the characters that a face has."""
    with TTFont(face, lazy=True) as font:
        return set(map(chr, font.getBestCmap() or ()))


def render(font: ImageFont.FreeTypeFont, character: str) -> np.ndarray | None:
    """Return a glyph in black on white, centred and scaled to a common size; None if it is blank."""
    canvas = Image.new("L", (3 * DRAWN, 3 * DRAWN))
    ImageDraw.Draw(canvas).text((DRAWN, 2 * DRAWN), character, fill=255, font=font, anchor="ls")
    if not canvas.getbbox():
        return None
    glyph = canvas.crop(canvas.getbbox())
    side = round(max(glyph.size) * SIDE / INK)
    square = Image.new("L", (side, side))
    square.paste(glyph, ((side - glyph.width) // 2, (side - glyph.height) // 2))
    return 255 - np.asarray(square.resize((SIDE, SIDE), Image.Resampling.BOX))


def encode(images: np.ndarray) -> np.ndarray:
    """Return the image model's features of each image."""
    preprocessing = ImageEncoder(IMAGE_MODEL).record["preprocessing"] | {"do_resize": False}
    encoder = ImageEncoder({"model": IMAGE_MODEL, "preprocessing": preprocessing})

    def prepare(image: np.ndarray) -> dict[str, torch.Tensor]:
        return encoder.prepare(Image.fromarray(image).resize((ENCODED,) * 2, Image.Resampling.BILINEAR).convert("RGB"))

    batches = np.array_split(images, len(images) // 128)
    return np.concatenate([encoder([prepare(image) for image in batch]) for batch in batches])


def reduce(features: np.ndarray, fitted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Project on the leading singular vectors of the ``fitted`` rows; return 8-bit codes and each column's step."""
    basis = np.linalg.eigh(features[fitted].T.astype(float) @ features[fitted])[1][:, ::-1][:, :DIMENSIONS]
    reduced = features @ basis
    steps = np.abs(reduced).max(0) / 127
    return np.round(reduced / steps).astype(np.int8), steps.astype(np.float32)


def main() -> None:
    with (FOLDER / "classes.csv").open(encoding="utf-8") as file:
        classes = list(csv.DictReader(file))
    described = "".join(row["character"] for row in classes)
    faces = []
    for line in (FOLDER / "fonts.tsv").read_text().splitlines()[1:]:
        package, _, count = line.split("\t")
        faces += choose_faces(package, int(count), described)
        shutil.copyfile(f"/usr/share/doc/{package}/copyright", FOLDER / "licences" / f"{package}.txt")

    fonts = [(ImageFont.truetype(face, DRAWN), covered(face)) for face in faces]
    drawn = [
        (image, label, number)
        for label, character in enumerate(described + "".join(SYMBOLS))
        for number, (font, characters) in enumerate(fonts)
        if character in characters and (image := render(font, character)) is not None
    ]
    images, labels, face_numbers = map(np.array, zip(*drawn, strict=True))
    held_out = np.random.default_rng(0).permutation(len(faces)) < len(faces) // HELD_OUT
    seen = np.array([row["role"] == "seen" for row in classes] + [False] * len(SYMBOLS))
    train = seen[labels] & ~held_out[face_numbers]
    codes, steps = reduce(encode(images), train)

    np.savez_compressed(FOLDER / "images.npz", images=images)
    np.savez(
        FOLDER / "samples.npz",
        codes=codes,
        steps=steps,
        labels=labels.astype(np.uint8),
        faces=face_numbers.astype(np.uint8),
        face_names=np.array([face.stem for face in faces]),
        train=train,
    )
    print(f"{len(images):,} images of {labels.max() + 1} characters in {len(faces)} faces")


if __name__ == "__main__":
    main()
