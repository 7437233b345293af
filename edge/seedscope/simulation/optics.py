"""What happens to a scene on its way into a file: uneven light, fog, lens, sensor and JPEG."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from seedscope.core.arrays import Array, Image
from seedscope.simulation.paint import blur, mix, noise, spread


@dataclass(frozen=True)
class Optics:
    exposure: float = 1
    cast: tuple[float, float, float] = (1, 1, 1)
    unevenness: float = 0.05
    vignetting: float = 0.15
    fog: float = 0
    blur_px: float = 0.6
    sharpening: float = 0
    grain: float = 0.006
    monochrome: bool = False
    jpeg_quality: int | None = None
    pattern: int = 0
    """Seeds the pattern of uneven light and fog, which stays put from photo to photo."""

    @classmethod
    def random(cls, rng: Generator, *, unit_px: float) -> "Optics":
        blue, green, red = rng.lognormal(0, 0.07, 3)
        return cls(
            exposure=spread(rng, 0.35, 1.4) if rng.random() < 0.2 else rng.uniform(0.8, 1.15),
            cast=(blue, green, red),
            unevenness=spread(rng, 0.02, 0.2),
            vignetting=rng.uniform(0, 0.35),
            fog=rng.uniform(0, 0.4) * (rng.random() < 0.2),
            blur_px=unit_px * spread(rng, 0.01, 0.06),
            sharpening=rng.uniform(0, 1.2) * (rng.random() < 0.4),
            grain=spread(rng, 0.002, 0.022),
            monochrome=rng.random() < 0.12,
            jpeg_quality=int(rng.integers(55, 97)) if rng.random() < 0.6 else None,
            pattern=int(rng.integers(2**32)),
        )

    def photograph(self, rng: Generator, canvas: Array) -> Image:
        fixed, shape = np.random.default_rng(self.pattern), canvas.shape[:2]
        y, x = (np.linspace(-1, 1, side, dtype=np.float32) for side in shape)
        light = 1 - self.vignetting * (x**2 + y[:, None] ** 2) / 2
        light *= np.exp(self.unevenness * np.tanh(noise(fixed, shape, max(shape) / 2) * spread(fixed, 0.5, 6)))
        if self.fog:
            mist = np.clip(self.fog * (1 + 0.4 * noise(fixed, shape, max(shape) / 4)), 0, 0.95)[..., None]
            canvas = mix(mix(canvas, blur(canvas, self.blur_px * 4), mist), 0.75, mist)
        picture = blur(canvas * (light * self.exposure)[..., None] * np.array(self.cast, np.float32), self.blur_px)
        picture += self.grain * noise(rng, shape, self.blur_px * 1.5)[..., None]
        if self.sharpening:
            picture += self.sharpening * (picture - blur(picture, self.blur_px * 1.5 + 0.6))
        image = cv2.convertScaleAbs(np.maximum(picture, 0), alpha=255)
        if self.monochrome:
            image = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
        if self.jpeg_quality:
            image = cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, self.jpeg_quality])[1], 1)
        return np.asarray(image)


@cache
def fall_off(size: tuple[int, int]) -> Image:
    x, y = (np.linspace(-1, 1, side, dtype=np.float32) for side in size)
    return np.asarray(cv2.cvtColor(cv2.convertScaleAbs(255 - 18 * (x**2 + y[:, None] ** 2)), cv2.COLOR_GRAY2BGR))


@cache
def grain(size: tuple[int, int]) -> Array:
    noise = np.random.default_rng(9).standard_normal((size[1] + 61, size[0], 1), np.float32) * 1.5
    return np.asarray(noise.round().astype(np.int8).repeat(3, axis=2))
