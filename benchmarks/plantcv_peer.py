"""Seconds for PlantCV's size and colour analysis of a tray. It runs in PlantCV's own environment."""

import sys
import time

from plantcv import plantcv as pcv

image = pcv.readimage(sys.argv[1])[0]
start = time.perf_counter()
mask = pcv.threshold.otsu(pcv.rgb2gray(image), object_type="light")
labels, count = pcv.create_labels(pcv.fill(mask if mask.mean() < 128 else pcv.invert(mask), size=int(sys.argv[2])))
pcv.analyze.size(image, labels, count)
pcv.analyze.color(image, labels, count, colorspaces="lab")
print(time.perf_counter() - start, count)
