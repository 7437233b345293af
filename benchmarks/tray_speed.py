"""Segmenting, measuring and scoring a tray, beside a plain scikit-image pipeline.

Usage: python benchmarks/tray_speed.py [PYTHON], where PYTHON has PlantCV, which then gets the first photo too.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy import ndimage
from skimage import color, feature, filters, measure, segmentation

from seedscope.files.shots import Shot
from seedscope.model.classifier import Classifier
from seedscope.workflows.teach import teach
from seedscope.workflows.trays import Measurer, Scale
from timing import SHARED, row, seconds

_SETS = ("sorghum", "soybean-backlit", "watermelon-backlit", "maize-heaps", "coffee-dark", "beans")
PHOTOS = [photo for name in _SETS for photo in sorted((SHARED / "data/trays" / name).glob("*.[jJp][pPn]*"))[-1:]]
"""The last of each set. The profiles that guided the work were of other photos."""
_SHAPE = ("area", "perimeter", "axis_major_length", "axis_minor_length", "eccentricity", "solidity", "extent")


def plain_pipeline(image, diameter_px):
    """Otsu, a distance watershed, `regionprops` and a co-occurrence matrix. It is told the seeds' size."""
    grey = color.rgb2gray(image[..., ::-1])
    mask = grey > filters.threshold_otsu(grey)
    distance = ndimage.distance_transform_edt(mask if mask.mean() < 0.5 else (mask := ~mask))
    peaks = feature.peak_local_max(distance, min_distance=int(diameter_px / 3), threshold_abs=diameter_px / 8)
    markers = np.zeros(mask.shape, int)
    markers[tuple(peaks.T)] = np.arange(1, len(peaks) + 1)
    rows = []
    for seed in measure.regionprops(segmentation.watershed(-distance, markers, mask=mask), grey):
        pairs = feature.graycomatrix((seed.image_intensity * 31).astype(np.uint8), [1], np.arange(4) * np.pi / 4, 32)
        texture = [
            feature.graycoprops(pairs, name).mean() for name in ("contrast", "correlation", "energy", "homogeneity")
        ]
        rows.append([*(seed[name] for name in _SHAPE), seed.intensity_mean, seed.intensity_std, *texture])
    return rows


def ours(pictures, model):
    measures = Measurer(Scale(), side_px=model.training.face_px, wanted=model.wanted)(pictures).measures
    return model.classify(model.rows(measures))


def compare(path, model_path, plantcv):
    teach([path], model_path, overwrite=True)
    model, pictures = Classifier(model_path), Shot(path.name, {"photo": path}).read()
    plain = seconds(lambda: plain_pipeline(pictures.image, model.training.seed_px), 3)
    own, count, other = seconds(lambda: ours(pictures, model)), len(ours(pictures, model).classes), ""
    if plantcv:
        line = [plantcv, Path(__file__).with_name("plantcv_peer.py"), path, str(int(model.training.seed_px**2 / 8))]
        other = "{:.0f} s for {:.0f}".format(*map(float, subprocess.check_output(line).split()[-2:]))
    size = f"{pictures.image.size / 3e6:.1f} MP"
    row(
        f"{path.parent.name}, {size}",
        count,
        f"{own * 1000:.0f} ms",
        f"{plain * 1000:.0f} ms",
        f"{plain / own:.1f}",
        other,
    )


if __name__ == "__main__":
    row("Photo", "Objects", "Seedscope", "scikit-image", "Times as fast", "PlantCV")
    with tempfile.TemporaryDirectory() as folder:
        for number, photo in enumerate(PHOTOS):
            compare(photo, Path(folder, "model.onnx"), sys.argv[1] if sys.argv[1:] and not number else None)
