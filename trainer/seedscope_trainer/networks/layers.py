"""The two networks."""

import torch
from torch import Tensor, nn
from torch.nn import functional

EMBEDDING = 64


def _conv(inputs: int, outputs: int, *, stride: int = 1, dilation: int = 1, size: int = 3) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, size, stride, dilation * (size // 2), dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


def _stage(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(_conv(inputs, outputs, stride=2), _conv(outputs, outputs))


class Finder(nn.Module):
    """A U-Net from an evened-out photo to logits of seed bodies, seed cores and sprouts."""

    def __init__(self) -> None:
        super().__init__()
        widest = nn.Sequential(_stage(48, 64), _conv(64, 64, dilation=2))
        self.down = nn.ModuleList([_stage(3, 16), _stage(16, 32), _stage(32, 48), widest])
        self.narrow = nn.ModuleList([_conv(64, 48, size=1), _conv(48, 32, size=1), _conv(32, 16, size=1)])
        self.up = nn.ModuleList([_conv(48, 48), _conv(32, 32), _conv(16, 16)])
        self.head = nn.Conv2d(16, 3 * 4, 1)
        nn.init.constant_(self.head.get_parameter("bias"), -3)

    def forward(self, layer: Tensor) -> Tensor:
        skips = []
        for stage in self.down:
            layer = stage(layer)
            skips.append(layer)
        for narrow, up, skip in zip(self.narrow, self.up, skips[-2::-1], strict=True):
            layer = up(functional.interpolate(narrow(layer), scale_factor=2.0) + skip)
        return functional.pixel_shuffle(self.head(layer), 2)


class Scorer(nn.Module):
    """From patches (N x side x side x 3, 0 to 255) to germination logits, embeddings and sprout maps.

    Learning where the seed's own sprout lies teaches it to ignore glints and a neighbour's root.
    """

    def __init__(self) -> None:
        super().__init__()
        self.trunk = nn.Sequential(_stage(3, 16), _stage(16, 32), _stage(32, 48), _conv(48, 48))
        self.sprout = nn.Conv2d(48, 4, 1)
        self.top = nn.Sequential(
            _conv(48, 32, stride=2),
            nn.Flatten(),
            nn.Linear(32 * 4 * 4, EMBEDDING, bias=False),
            nn.BatchNorm1d(EMBEDDING),
            nn.ReLU(),
        )
        self.call = nn.Linear(EMBEDDING, 1)

    def forward(self, patches: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        layer = patches.permute(0, 3, 1, 2).float()
        layer = layer - layer.mean(dim=(2, 3), keepdim=True)
        layer = self.trunk(layer * torch.rsqrt((layer * layer).mean(dim=(1, 2, 3), keepdim=True) + 4))
        embedding = self.top(layer)
        return self.call(embedding), embedding, functional.pixel_shuffle(self.sprout(layer), 2)
