import io

import cv2
import numpy as np
import PIL.Image
import PIL.ImageOps
import pillow_heif
import pytest

from seedscope.core.errors import PhotoError
from seedscope.files.photos import find_photos, read_photo

pillow_heif.register_heif_opener()

_y, _x = np.indices((64, 96))
PICTURE = np.dstack([_x * 2, _y * 3, 255 - _x - _y]).astype(np.uint8)


def as_pillow(image=PICTURE):
    return PIL.Image.fromarray(image[..., ::-1])


def difference(one, other):
    assert one.shape == other.shape
    return np.abs(one.astype(int) - other).mean()


@pytest.mark.parametrize("name", ["a.JPG", "a.jpeg", "Keimung ä.Png", "a.TIFF", "a.HEIC", "a.bmp", "a.webp"])
def test_every_format_gives_the_same_picture(tmp_path, name):
    as_pillow().save(tmp_path / name, quality=95)
    (photo,), skipped = find_photos([tmp_path])
    assert not skipped
    assert difference(read_photo(photo.path), PICTURE) < 2


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "heic"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_photos_come_upright(tmp_path, suffix, orientation):
    picture = as_pillow()
    exif = picture.getexif()
    exif[0x0112] = orientation
    picture.save(path := tmp_path / f"a.{suffix}", exif=exif.tobytes(), quality=95)
    assert difference(read_photo(path), np.asarray(PIL.ImageOps.exif_transpose(picture))[..., ::-1]) < 2


@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize("white", [4095, 65535])
def test_deep_files_keep_their_brightness(tmp_path, suffix, white):
    cv2.imwrite(path := str(tmp_path / f"a.{suffix}"), (PICTURE / 255 * white).astype(np.uint16))
    assert difference(read_photo(tmp_path / path), PICTURE) < 1


@pytest.mark.parametrize(
    ("mode", "name", "options"),
    [
        ("CMYK", "a.jpg", {"quality": 95}),
        ("RGB", "a.jpg", {"progressive": True, "quality": 95}),
        ("L", "a.jpg", {}),
        ("L", "a.png", {}),
        ("LA", "a.png", {}),
        ("P", "a.png", {}),
        ("RGBA", "a.png", {}),
        ("RGBA", "a.tif", {}),
    ],
)
def test_colour_modes(tmp_path, mode, name, options):
    picture = as_pillow().convert(mode)
    picture.save(tmp_path / name, **options)
    assert difference(read_photo(tmp_path / name), np.asarray(picture.convert("RGB"))[..., ::-1]) < 2


def test_what_is_transparent_does_not_show(tmp_path):
    picture = np.full((64, 64, 4), (50, 60, 70, 255), np.uint8)
    picture[:20, :20] = (255, 0, 255, 0)
    cv2.imwrite(str(tmp_path / "a.png"), picture)
    assert (read_photo(tmp_path / "a.png") == (50, 60, 70)).all()


DAMAGE = {
    "empty": lambda data: b"",
    "cut": lambda data: data[: len(data) // 2],
    "cut and closed": lambda data: data[: len(data) // 2] + b"\xff\xd9",
    "zeroed tail": lambda data: data[: len(data) // 2].ljust(len(data), b"\0"),
    "zeroed block": lambda data: data[:9000] + bytes(4096) + data[13096:],
}


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_damaged_photos_are_refused(tmp_path, kind, damage):
    as_pillow(np.random.default_rng(0).integers(256, size=(256, 256, 3), dtype=np.uint8)).save(
        file := io.BytesIO(), kind
    )
    (path := tmp_path / f"a.{kind}").write_bytes(DAMAGE[damage](file.getvalue()))
    with pytest.raises(PhotoError, match="damaged"):
        read_photo(path)


@pytest.mark.parametrize("side", [12_000, 16_000])
def test_a_huge_picture_in_a_small_file_is_refused(tmp_path, side):
    PIL.Image.new("1", (side, side)).save(tmp_path / "a.png")
    with pytest.raises(PhotoError, match="limit of 120 megapixels"):
        read_photo(tmp_path / "a.png")


def test_every_other_file_is_listed_with_its_reason(tmp_path):
    for name in ["a10.jpg", "a2.jpg", "._a2.jpg", ".DS_Store", "notes.txt", "a2_thumb.jpg"]:
        (tmp_path / name).touch()
    photos, skipped = find_photos([tmp_path])
    assert [photo.name for photo in photos] == ["a2.jpg", "a10.jpg"]
    reasons = {file.name: file.reason.split()[0] for file in skipped}
    assert reasons == {"._a2.jpg": "hidden", ".DS_Store": "hidden", "notes.txt": "not", "a2_thumb.jpg": "thumbnail"}
