"""Segmenting, measuring and scoring a tray, beside a plain scikit-image pipeline, on one core.

Usage: python benchmarks/tray_speed.py [PHOTO ...]
"""

import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
from scipy import ndimage
from skimage import color, feature, filters, measure, segmentation

from real import SHARED
from seedscope.files.shots import Shot
from seedscope.model.classifier import Classifier
from seedscope.workflows.teach import teach
from seedscope.workflows.trays import Measurer, Scale
from speed import milliseconds

PHOTOS = [SHARED / "data/trays" / name for name in ("sorghum/1101.jpg", "beans/IMG-1975.jpg")]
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


def compare(path, model_path):
    teach([path], model_path, overwrite=True)
    model, pictures = Classifier(model_path), Shot(path.name, {"photo": path}).read()
    plain = milliseconds(lambda: plain_pipeline(pictures.image, model.training.seed_px))
    own, count = milliseconds(lambda: ours(pictures, model)), len(ours(pictures, model).classes)
    print(
        f"| {path.parent.name}/{path.name} | {count} | {plain:.0f} ms | {own:.0f} ms | {plain / own:.1f} |", flush=True
    )


if __name__ == "__main__":
    cv2.setNumThreads(1)
    print("| Photo | Seeds | scikit-image | Seedscope | Times as fast |")
    with tempfile.TemporaryDirectory() as folder:
        for photo in [Path(name) for name in sys.argv[1:]] or filter(Path.exists, PHOTOS):
            compare(photo, Path(folder, "model.onnx"))
