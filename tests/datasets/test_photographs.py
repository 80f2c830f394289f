import shutil

import numpy as np
import pytest
import torch
from PIL import Image

from tests import tiny_models as tiny
from tests.tiny_models import transformers
from zslcore.datasets import ChoiceNeeded, from_images, limits, load, read_samples, thumbnail
from zslcore.datasets.readers import photographs
from zslcore.datasets.readers.images import open_image
from zslcore.errors import Cancelled, ZslError
from zslcore.features.encoders import ImageEncoder

COLOURS = {"deep_red": (200, 0, 0), "green": (0, 200, 0), "blue": (0, 0, 200)}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """A tiny ResNet with random weights, in a local folder."""
    folder = tmp_path_factory.mktemp("model")
    tiny.resnet(folder)
    return str(folder)


@pytest.fixture
def album(tmp_path, home):
    folder = tmp_path / "album"
    for name, colour in COLOURS.items():
        (folder / "images" / name).mkdir(parents=True)
        for number in range(3):
            Image.new("RGB", (400, 200), tuple(c + 20 * number for c in colour)).save(
                folder / f"images/{name}/{number}.png"
            )
    Image.new("RGB", (30, 30), "grey").save(folder / "images" / "loose.jpg")
    (folder / "classes.csv").write_text("class,role,r,g\nDeep red,seen,1,0\ngreen,seen,0,1\nblue,unseen,0.1,0.1\n")
    return folder


def test_photographs_become_a_dataset_that_stands_alone(album, model, tmp_path):
    (album / "images/green/broken.jpg").write_bytes(b"not a picture")
    (album / "letter.doc").write_bytes(b"Dear")
    (album / "figure.pdf").write_bytes(b"%PDF")
    made = from_images(album, tmp_path / "out", encoder=model)
    assert [note.split()[0] for note in made.notes] == ["letter.doc", "images/green/broken.jpg"]
    row = made.sample_names.index("images/deep_red/0.png")

    pixels = torch.tensor(COLOURS["deep_red"]).div(255).sub(0.5).div(0.5)[None, :, None, None].expand(1, 3, 16, 16)
    expected = transformers.ResNetModel.from_pretrained(model)(pixels).pooler_output.detach().flatten()
    np.testing.assert_allclose(made.features[row], expected, atol=1e-5)

    shutil.rmtree(album)
    data = load(shutil.move(tmp_path / "out", tmp_path / "moved"), confine=True)
    assert data.fingerprint == made.fingerprint and data.encoder["model"] == model
    assert sorted(data.labels) == [-1, 0, 0, 0, 1, 1, 1, 2, 2, 2] and data.classes[data.labels[row]] == "Deep red"
    assert thumbnail(data, row).size == (160, 80)
    np.testing.assert_allclose(thumbnail(data, row).getpixel((9, 9)), COLOURS["deep_red"], atol=3)


def test_new_photographs_are_encoded_as_the_dataset_was(album, model, tmp_path):
    record = ImageEncoder(model).record
    record["preprocessing"]["image_mean"] = [0.1, 0.2, 0.3]
    packed = shutil.make_archive(tmp_path / "album", "zip", tmp_path, "album")
    data = from_images(packed, tmp_path / "out", encoder=record)
    for source in (album, packed):
        names, features = read_samples(source, data.encoder)
        assert names == list(data.sample_names)
        np.testing.assert_allclose(features, data.features, atol=1e-5)
    names, features = read_samples(album / "images/loose.jpg", data.encoder)
    assert names == ["loose.jpg"]
    np.testing.assert_allclose(features[0], data.features[data.labels == -1][0], atol=1e-5)
    assert not np.allclose(features, read_samples(album / "images/loose.jpg", {"model": model})[1], atol=1e-3)
    with pytest.raises(ZslError, match="records no encoder"):
        read_samples(album)


def test_interrupted_encoding_leaves_no_folder_and_resumes(album, model, tmp_path, monkeypatch):
    monkeypatch.setattr(photographs, "BATCH", 2)
    encoded, encode = [], ImageEncoder.__call__
    monkeypatch.setattr(ImageEncoder, "__call__", lambda self, batch: encoded.extend(batch) or encode(self, batch))

    def stop(stage, done):
        if done > 0.5:
            raise Cancelled

    with pytest.raises(Cancelled):
        from_images(album, tmp_path / "out", encoder=model, progress=stop)
    assert len(encoded) == 6 and {path.name for path in tmp_path.iterdir()} == {"album", "home"}
    assert len(from_images(album, tmp_path / "out", encoder=model).labels) == len(encoded) == 10


def test_mistakes_show_before_the_model_is_opened(album, tmp_path):
    (tmp_path / "empty").mkdir()
    nothing = str(tmp_path / "empty")
    with pytest.raises(ZslError, match="cannot be opened as an image model"):
        from_images(album, tmp_path / "out", encoder=nothing)
    with pytest.raises(ZslError, match="already exists"):
        from_images(album, album, encoder=nothing)
    (album / "images/green").rename(album / "images/greem")
    with pytest.raises(ZslError, match=r"images/greem/0\.png: class 'greem' .*did you mean 'green'"):
        from_images(album, tmp_path / "out", encoder=nothing)
    with pytest.raises(ChoiceNeeded) as asked:
        from_images(album / "images", tmp_path / "out", encoder=nothing)
    assert asked.value.choices == ("blue", "deep_red", "greem")


def test_a_confined_album_does_not_follow_links_out(album, model, tmp_path):
    Image.new("RGB", (9, 9)).save(tmp_path / "private.png")
    (album / "images/blue/link.png").symlink_to(tmp_path / "private.png")
    with pytest.raises(ZslError, match="outside the folder"):
        from_images(album, tmp_path / "out", encoder=model, confine=True)


@pytest.mark.parametrize(
    ("mode", "value", "suffix", "seen"),
    [
        ("L", 100, "png", (100, 100, 100)),
        ("I;16", 100 * 257, "png", (100, 100, 100)),
        ("CMYK", (255, 0, 0, 0), "jpg", (0, 255, 255)),
        ("RGBA", (0, 0, 0, 0), "png", (255, 255, 255)),
        ("LA", (0, 128), "png", (127, 127, 127)),
    ],
)
def test_every_colour_mode_looks_as_it_does_on_a_white_page(tmp_path, mode, value, suffix, seen):
    Image.new(mode, (8, 8), value).save(path := tmp_path / f"picture.{suffix}")
    np.testing.assert_allclose(open_image(path).getpixel((4, 4)), seen, atol=2)


def test_a_photograph_taken_sideways_is_turned_upright(tmp_path):
    upright = np.random.default_rng(0).integers(0, 255, (4, 6, 3), dtype=np.uint8)
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(upright)).save(tmp_path / "sideways.png", exif=exif)
    np.testing.assert_array_equal(open_image(tmp_path / "sideways.png"), upright)


def test_a_huge_picture_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "PIXELS", 63)
    Image.new("L", (8, 8)).save(tmp_path / "huge.png")
    with pytest.raises(ZslError, match="64 pixels"):
        open_image(tmp_path / "huge.png")


def test_a_large_jpeg_is_decoded_at_a_size_that_is_still_enough(tmp_path):
    Image.linear_gradient("L").resize((800, 400)).save(path := tmp_path / "large.jpg")
    small = open_image(path, enough=90)
    assert small.size == (200, 100)
    np.testing.assert_allclose(small, open_image(path).reduce(4), atol=2)


def test_a_damaged_cache_is_encoded_again(album, model, home):
    record = ImageEncoder(model).record
    _, features = read_samples(album, record)
    for path in (home / "cache").rglob("*.*"):
        data = path.read_bytes()
        path.write_bytes(data[:300] + bytes(40) + data[340:])
    np.testing.assert_array_equal(read_samples(album, record)[1], features)


@pytest.mark.encoders
@pytest.mark.real_data
@pytest.mark.parametrize("name", ["microsoft/resnet-50", "facebook/dinov2-small"])
def test_real_encoders_give_their_models_pooled_output(real_data, name):
    path = real_data / "bird-photos/images/Barn_Swallow/0000.jpg"
    inputs = transformers.AutoImageProcessor.from_pretrained(name)(Image.open(path), return_tensors="pt")
    expected = transformers.AutoModel.from_pretrained(name)(**inputs).pooler_output.detach().flatten(1)
    np.testing.assert_allclose(read_samples(path, {"model": name, "samples": "photographs"})[1], expected, atol=1e-3)
