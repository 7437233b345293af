"""Outlines to a fraction of a pixel: rough contours are pulled onto the edges of the photo."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np

from seedscope.core.arrays import Array, Outlines, Points
from seedscope.vision.pyramid import Photos, Pyramid

POINTS = 64

_PASSES = ((2.4, 13, 1.6), (1.2, 7, 0.7), (0.9, 6, 0.3))
"""Each pass: how far it looks, in pixels of the rough contour; with how many probes; and its smoothing in points."""
_FAINT_STEP = 6.0
"""In grey levels. With no step larger than this, as between touching seeds, the rough contour stands."""
_PLAIN_CONTRAST = 40.0
"""Where seed and ground differ by less, the seed's own shading can be the larger step, so points move only part way."""
_GLOW_PX = 0.22
"""Blur and the photo's tone curve put the middle of a step this far outside outlines that people draw."""
_BATCH = 256


def to_outlines(contours: Sequence[Points], *, rough_px: float | Array = 1) -> Outlines:
    """Smooth outlines around the pixels whose centres the contours run through, losing detail under `rough_px`."""
    if not len(contours):
        return np.zeros((0, POINTS), complex)
    closed = np.concatenate([part for contour in contours for part in (contour, contour[:1])]) @ [1, 1j]
    ends = np.cumsum([len(contour) + 1 for contour in contours])
    along = np.append(0, np.cumsum(np.abs(np.diff(closed)) + 1e-6))
    first, last = along[np.append(0, ends[:-1])], along[ends - 1]
    outlines = np.interp(first[:, None] + (last - first)[:, None] * np.arange(POINTS) / POINTS, along, closed)
    outlines = np.where(areas(outlines)[:, None] < 0, outlines[:, ::-1], outlines)
    waves = np.fft.fftfreq(POINTS, 1 / POINTS) * 2 * np.pi / np.maximum(last - first, 4)[:, None]
    outlines = np.fft.ifft(np.fft.fft(outlines) * np.exp(-((waves * 0.9 * np.reshape(rough_px, (-1, 1))) ** 4)))
    return np.asarray(outlines + _normals(outlines) / 2)


def pull_to_edges(photos: Photos, outlines: Outlines, *, rough_px: float | Array) -> Outlines:
    """Move each point along its normal to the step from the colour inside to that outside.

    `rough_px` is the size of the pixels that the outlines were drawn in.
    """
    pulled = outlines.astype(np.complex64)
    units = np.broadcast_to(np.maximum(rough_px, 1.5, dtype=np.float32), len(pulled))[:, None]
    for start in range(0, len(pulled), _BATCH):
        batch, unit = pulled[part := slice(start, start + _BATCH)], units[part]
        for reach, probes, smoothing in _PASSES:
            offsets = np.linspace(-reach, reach, probes, dtype=np.float32)
            strides = _normals(_around(batch.real, 1) + 1j * _around(batch.imag, 1)).astype(np.complex64) * unit
            places, steps_px = batch + strides * offsets[:, None, None], unit[:, 0] * (offsets[1] - offsets[0])
            if isinstance(photos, Pyramid):
                colours = _sample(photos, places, steps_px[0])
            else:
                each = zip(photos[part], places.swapaxes(0, 1), steps_px.tolist(), strict=True)
                colours = np.stack([_sample(*one) for one in each], axis=1)
            batch += strides * _moves(colours.reshape(-1, POINTS, 3), offsets, smoothing)
    return np.asarray(pulled - _normals(pulled) * _GLOW_PX, complex)


def areas(outlines: Outlines) -> Array:
    return np.asarray((outlines.conj() * np.roll(outlines, -1, axis=1)).imag.sum(axis=1) / 2)


def centroids(outlines: Outlines) -> Array:
    """The centres of area, as complex positions."""
    middle = outlines.mean(axis=1)
    here = outlines - middle[:, None]
    following = np.roll(here, -1, axis=1)
    wedges = (here.conj() * following).imag
    return np.asarray(middle + ((here + following) * wedges).sum(axis=1) / (3 * np.maximum(wedges.sum(axis=1), 1e-9)))


def xy(points: Array) -> Points:
    """Complex positions as pairs of x and y."""
    return np.stack([points.real, points.imag], axis=-1)


def _normals(outlines: Outlines) -> Array:
    along = np.roll(outlines, -1, axis=1) - np.roll(outlines, 1, axis=1)
    return np.asarray(-1j * along / (np.abs(along) + 1e-9))


def _sample(photo: Pyramid, places: Array, step_px: float) -> Array:
    level = photo.level_for(step_px)
    points: Array = np.ascontiguousarray(places, np.complex64).reshape(-1, POINTS, 1).view(np.float32)
    points = (points + 0.5) * 0.5**level - 0.5 if level else points
    return np.asarray(cv2.remap(photo[level], points, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))


def _moves(colours: Array, offsets: Array, smoothing: float) -> Array:
    """Where the step lies among the `offsets`, from the colours at them: a row for each offset and outline."""
    planes = np.array(cv2.split(colours), np.float32).reshape(3, len(offsets), -1, POINTS)
    change = planes[:, -1] - planes[:, 0]
    contrast = np.sqrt((change * change).sum(axis=0))
    change /= contrast + _FAINT_STEP
    steps = np.maximum(np.diff(np.einsum("cpnk,cnk->pnk", planes, change), axis=0), 0)
    between = (offsets[1:] + offsets[:-1]) / 2
    steps *= np.exp(-((between / offsets[-1]) ** 2) * 0.5)[:, None, None]
    steps *= steps * steps
    weights = steps.sum(axis=0)
    moves = np.tensordot(between, steps, 1) / (weights + _FAINT_STEP**3 / 8)
    moves *= contrast**2 / (contrast**2 + _PLAIN_CONTRAST**2)
    trust = np.sqrt(np.cbrt(weights)) + 0.3
    return np.asarray(_around(moves * trust, smoothing) / _around(trust, smoothing))


def _around(values: Array, sigma_points: float) -> Array:
    """Smooth values along their outlines."""
    return np.asarray(values @ _ring_kernel(sigma_points))


@cache
def _ring_kernel(sigma_points: float) -> Array:
    apart = np.abs(np.arange(POINTS) - np.arange(POINTS)[:, None])
    kernel = np.exp(-0.5 * (np.minimum(apart, POINTS - apart) / sigma_points) ** 2)
    return np.where(kernel > 1e-4, kernel / kernel[0].sum(), 0).astype(np.float32)
