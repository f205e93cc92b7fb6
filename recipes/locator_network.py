"""The locator's network, and its training."""

from collections.abc import Iterable, Iterator

import numpy as np
import torch
from locator_scenes import Scenes
from torch import nn
from torch.nn import functional

from facepad.faces.locator import CHANNELS, Locator
from facepad.runtime.network import Network
from facepad.training.backbones import Normalise, freeze, load_backbone
from facepad.training.export import export
from facepad.training.loop import Run, optimise

BACKBONE = "timm/mobilenetv3_small_100.lamb_in1k"
_WIDTH = 48


def _separable() -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(_WIDTH, _WIDTH, 3, padding=1, groups=_WIDTH, bias=False),
        nn.Conv2d(_WIDTH, _WIDTH, 1, bias=False),
        nn.BatchNorm2d(_WIDTH),
        nn.ReLU(),
    )


class LocatorNet(nn.Module):
    """MobileNetV3-small with a feature pyramid that ends at a stride of 8."""

    def __init__(self, pretrained: bool = True) -> None:
        super().__init__()
        backbone = load_backbone(BACKBONE, pretrained=pretrained)
        blocks = backbone.blocks
        self.stem = nn.Sequential(Normalise(backbone), backbone.conv_stem, backbone.bn1, blocks[0])
        freeze(self, "stem")
        self.stages = nn.ModuleList([blocks[1], blocks[2:4], blocks[4]])
        self.lateral = nn.ModuleList(nn.Conv2d(width, _WIDTH, 1) for width in (24, 48, 96))
        self.mix = nn.ModuleList([_separable(), _separable()])
        self.head = nn.Conv2d(_WIDTH, CHANNELS, 1)
        with torch.no_grad():
            self.head.weight *= 0.1
            self.head.get_parameter("bias").zero_()[0] = -4

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        maps, levels = self.stem(pixels), []
        for stage, lateral in zip(self.stages, self.lateral, strict=True):
            maps = stage(maps)
            levels.append(lateral(maps))
        maps = levels.pop()
        for mix in self.mix:
            maps = mix(levels.pop() + functional.interpolate(maps, scale_factor=2.0))
        cells: torch.Tensor = self.head(maps)
        return cells


def train_locator(
    stages: Iterable[tuple[Scenes, int]], run: Run, pretrained: bool = True
) -> Iterator[Locator]:
    """The locator after each stage, which is scenes and a number of steps. The rate halves."""
    torch.manual_seed(run.seed)
    net = LocatorNet(pretrained).to(memory_format=torch.channels_last)

    def loss(pixels: torch.Tensor, wanted: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
        cells = net(pixels)
        logit, is_face = cells[:, 0], wanted[:, 0]
        entropy = functional.binary_cross_entropy_with_logits(logit, is_face, reduction="none")
        # Easy background cells fade out, as in the focal loss; the hard ones keep their say.
        focus = torch.where(is_face > 0, 1.0, 0.5 * logit.sigmoid() ** 2)
        error = (cells[:, 1:] - wanted[:, 1:]).abs()
        geometry = (error[:, :4].sum(1) + 0.25 * error[:, 4:].sum(1)) * is_face
        return torch.sum((entropy * focus + geometry) * weight) / len(pixels)

    for number, (scenes, steps) in enumerate(stages, 1):
        learning = [weight for weight in net.parameters() if weight.requires_grad]
        groups = [{"params": learning, "lr": 5e-3 / 2**number}]
        sizes = str([len(scenes.crops), len(scenes.empty), *map(len, scenes.frames)])
        name = f"locator {number}"
        optimise(net, loss, scenes, groups, steps=steps, name=name, fingerprint=sizes, run=run)
        examples = scenes(np.random.default_rng(run.seed))[0]
        yield as_locator(export(net, examples, "float16", free=(1, 2)))


def as_locator(network: Network) -> Locator:
    return Locator(
        network, long_side=224, threshold=0.8, far_side=480, clear=0.86, tiny_threshold=0.93
    )
