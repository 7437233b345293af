"""Training loops for the two networks."""

import sys
from collections.abc import Callable

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from seedscope.core.arrays import Array
from seedscope.vision.light import even_out
from seedscope_trainer.networks.layers import Finder, Scorer

_CROP_PX = 128
_RATE = 5e-3
_LABEL_SMOOTHING = 0.004


def train_finder(tiles: Array, maps: Array, *, steps: int) -> Finder:
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    network = Finder()

    def loss() -> Tensor:
        inputs, targets = [], []
        for index in rng.integers(len(tiles), size=16):
            top, left = rng.integers(tiles.shape[1] - _CROP_PX + 1, size=2)
            crop = np.s_[index, top : top + _CROP_PX, left : left + _CROP_PX]
            tile, target = _vary(rng, tiles[crop], maps[crop])
            inputs.append(even_out(tile))
            targets.append(target)
        truth = torch.from_numpy(np.stack(targets)).permute(0, 3, 1, 2) / 255
        logits = network(torch.from_numpy(np.stack(inputs)).contiguous(memory_format=torch.channels_last)).float()
        found = logits.sigmoid()
        overlap = 2 * (found * truth).sum(dim=(0, 2, 3)) / ((found * found + truth * truth).sum(dim=(0, 2, 3)) + 1)
        return 8 * cross_entropy(logits, truth) + ((1 - overlap) * torch.tensor([0.3, 0.6, 0.3])).sum()

    _optimise(network, loss, steps)
    return network


def train_scorer(patches: Array, maps: Array, *, steps: int, start: Scorer | None = None) -> Scorer:
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    network = start or Scorer()

    def loss() -> Tensor:
        batch = [_vary(rng, patches[index], maps[index]) for index in rng.integers(len(patches), size=64)]
        inputs, truth = (torch.from_numpy(np.stack(part)) for part in zip(*batch, strict=True))
        logits, _, sprouts = network(inputs)
        germinated = (truth.amax(dim=(1, 2)) > 0).float().clamp(_LABEL_SMOOTHING, 1 - _LABEL_SMOOTHING)
        return cross_entropy(logits[:, 0].float(), germinated) + 8 * cross_entropy(sprouts[:, 0].float(), truth / 255)

    _optimise(network, loss, steps, rate=_RATE / 3 if start else _RATE)
    return network


def _vary(rng: Generator, image: Array, target: Array) -> tuple[Array, Array]:
    """Flip a picture with its target, and change its tone and colour balance."""
    if (flip := int(rng.integers(-1, 3))) < 2:
        image, target = cv2.flip(image, flip), cv2.flip(target, flip)
    saturation = rng.uniform(0.7, 1.25)
    colour = (np.eye(3) * saturation + (1 - saturation) / 3 + rng.normal(0, 0.03, (3, 3))) * rng.uniform(0.75, 1.1)
    tone = (np.linspace(0, 1, 256) ** rng.lognormal(0, 0.18) * 255).astype(np.uint8)
    return cv2.transform(cv2.LUT(image, tone), colour), target


def _optimise(network: nn.Module, loss: Callable[[], Tensor], steps: int, *, rate: float = _RATE) -> None:
    network.to(memory_format=torch.channels_last).train()
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.04, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, total_steps=steps, pct_start=0.08)
    half_precision = torch.cpu.get_capabilities().get("avx512_bf16", False)
    recent = []
    for step in range(1, steps + 1):
        with torch.autocast("cpu", enabled=half_precision):
            value = loss()
        optimiser.zero_grad()
        torch.autograd.backward(value)
        nn.utils.clip_grad_norm_(network.parameters(), 2)
        optimiser.step()
        schedule.step()
        recent.append(value.item())
        if step % 1000 == 0:
            print(f"{type(network).__name__} step {step}/{steps}: loss {np.mean(recent[-1000:]):.4f}", file=sys.stderr)
    network.eval()
