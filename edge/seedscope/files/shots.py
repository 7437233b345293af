"""Shots of a tray: a colour photo or one picture per light, with or without a height image."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import cv2
import numpy as np

from seedscope.core.arrays import Array, Image
from seedscope.core.errors import PhotoError
from seedscope.files.photos import MIN_SIDE_PX, Photo, Skipped, natural_order, read_levels, read_photo

_CHANNEL = re.compile(r"(?:(.*?)[-_ .]+|(.*)/)?(?:(\d{3,4}) ?nm|(height))", re.IGNORECASE)
_SHOWN_AS_NM = (470, 530, 660)
_SMALLEST_CROP_PX = 4


@dataclass(frozen=True)
class Pictures:
    image: Image
    """The photo, or one put together from the lights nearest to blue, green and red."""
    channels: dict[str, Array]
    """Under each single light, on a scale of 0 to 255."""
    heights: Array | None
    lights: list[str]


@dataclass(frozen=True)
class Shot:
    name: str
    files: dict[str, Path]
    """Under `photo`, `height`, or a light such as `470nm`."""

    @property
    def path(self) -> Path:
        return next(iter(self.files.values()))

    def read(self, *, crop: bool = False) -> Pictures:
        levels = {name: read_levels(path) for name, path in self.files.items() if name != "photo"}
        heights = levels.pop("height").astype(np.float32) if "height" in levels else None
        channels = {name: _of_255(levels[name]) for name in sorted(levels, key=natural_order)}
        photo = (
            None
            if channels
            else read_photo(self.files["photo"], min_side_px=_SMALLEST_CROP_PX if crop else MIN_SIDE_PX)
        )
        pictures = [picture for picture in (photo, heights, *channels.values()) if picture is not None]
        if len({picture.shape[:2] for picture in pictures}) > 1:
            raise PhotoError("its pictures differ in size. They must show the same view, pixel for pixel")
        if photo is None:
            shown = np.dstack(
                [channels[min(channels, key=lambda name: abs(int(name[:-2]) - nm))] for nm in _SHOWN_AS_NM]
            )
            photo = cv2.convertScaleAbs(shown, alpha=240 / max(np.percentile(shown[::4, ::4], 99.9), 1e-6))
        lights = list(channels) or ["colour" if np.ptp(photo[::8, ::8], axis=2).any() else "grey"]
        return Pictures(photo, channels, heights, lights + ["height"] * (heights is not None))


def group_shots(photos: list[Photo]) -> tuple[list[Shot], list[Skipped]]:
    """`a_470nm.png`, `a_660nm.png` and `a_height.tif` are the shot `a`; so are `a.jpg` and `a_height.tif`."""
    sets: dict[str, dict[str, Path]] = defaultdict(dict)
    plain, skipped = [], []
    for photo in photos:
        if not (match := _CHANNEL.fullmatch(_stem(photo))):
            plain.append(photo)
        elif (part := f"{int(match[3])}nm" if match[3] else "height") in sets[stem := match[1] or match[2] or "tray"]:
            skipped.append(Skipped(photo.name, f"there is another {part} picture of {stem}"))
        else:
            sets[stem][part] = photo.path
    shots = []
    for photo in plain:
        if len(sets.get(_stem(photo), {}).keys() - {"height"}):
            skipped.append(Skipped(photo.name, "its tray is measured from the pictures under single lights"))
        else:
            shots.append(Shot(photo.name, {"photo": photo.path, **sets.pop(_stem(photo), {})}))
    shots += [Shot(stem, files) for stem, files in sets.items() if list(files) != ["height"]]
    skipped += [
        Skipped(stem, "a height image without a photo") for stem, files in sets.items() if list(files) == ["height"]
    ]
    return sorted(shots, key=lambda shot: natural_order(shot.name)), skipped


def _stem(photo: Photo) -> str:
    return str(PurePosixPath(photo.name).with_suffix(""))


def _of_255(levels: Array) -> Array:
    """By the file's range and never by its content, so that the channels keep their proportions."""
    full = 1 if levels.dtype.kind == "f" else np.iinfo(levels.dtype).max
    return np.asarray(np.nan_to_num(levels.astype(np.float32)) * np.float32(255 / full))
