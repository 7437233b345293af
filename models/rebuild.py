"""The recipe of the shipped models: `python -m seedscope_models.rebuild finder|germination FOLDER`.

Both learn from the simulator alone. Each takes one core, so the two can run side by side.
"""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch

from seedscope.core.arrays import Array
from seedscope_trainer.networks.examples import finder_example, scorer_examples
from seedscope_trainer.networks.saving import save_finder, save_scorer
from seedscope_trainer.networks.training import train_finder, train_scorer

UNSEEN = 10**7
"""Scenes are numbered. Those from here on are never trained on."""


LEANING = 0.6
"""Added to the log odds of germination. People call a real seed germinated on less than the simulator ever shows."""


def render(example: Callable[[int], tuple[Array, Array]], scenes: range) -> tuple[list[Array], list[Array]]:
    pictures, maps = zip(*map(example, scenes), strict=True)
    return list(pictures), list(maps)


def rebuild_finder(folder: Path) -> None:
    finder = train_finder(*map(np.stack, render(finder_example, range(20_000))), steps=38_000)
    tiles, maps = map(np.stack, render(finder_example, range(UNSEEN, UNSEEN + 200)))
    save_finder(finder, folder / "finder.onnx", unseen_tiles=tiles, unseen_maps=maps)


def rebuild_germination(folder: Path) -> None:
    scorer = train_scorer(*map(np.concatenate, render(scorer_examples, range(40_000))), steps=45_000)
    close_calls = render(partial(scorer_examples, close_calls=True), range(40_000, 51_000))
    scorer = train_scorer(*map(np.concatenate, close_calls), steps=8_000, start=scorer)
    scorer.call.bias.data += LEANING
    patches, maps = map(np.concatenate, render(scorer_examples, range(UNSEEN, UNSEEN + 600)))
    save_scorer(scorer, folder / "germination.onnx", unseen_patches=patches, unseen_maps=maps)


if __name__ == "__main__":
    recipes = {"finder": rebuild_finder, "germination": rebuild_germination}
    if len(sys.argv) != 3 or sys.argv[1] not in recipes:
        sys.exit(__doc__)
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    recipes[sys.argv[1]](Path(sys.argv[2]))
