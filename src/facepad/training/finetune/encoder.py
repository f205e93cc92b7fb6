"""A timm backbone as an encoder of crops, with a linear liveness head."""

from dataclasses import dataclass
from typing import Any

import torch
from timm.models import group_modules
from timm.models.vision_transformer import VisionTransformer
from torch import nn

from facepad.classifiers.linear import Linear
from facepad.faces.crops import WindowCrop
from facepad.features.feature import Embedding, Feature
from facepad.runtime.arrays import Pixels
from facepad.training.backbones import Normalise, freeze, load_backbone
from facepad.training.export import export


@dataclass(frozen=True)
class Settings:
    """One network and its schedule. A `rate` of None suits the kind of backbone."""

    backbone: str = "timm/vit_small_patch14_dinov2.lvd142m"
    size: int = 154
    scale: float = 2.2
    """The window when checking, in face sizes. Training draws it from `scales`."""
    scales: tuple[float, float] = (1.05, 2.6)
    steps: int = 500
    batch_size: int = 32
    rate: float | None = None
    frozen_stages: int = 5
    """How many of the backbone's first stages, counting the stem, do not learn."""


class Encoder(nn.Module):
    """(N, size, size, 3) bytes to (N, width) embeddings. `head` is kept out of the export."""

    def __init__(self, settings: Settings, answers: int = 1) -> None:
        super().__init__()
        self.settings = settings
        self.backbone: Any = load_backbone(settings.backbone, num_classes=0)
        self.is_transformer = isinstance(self.backbone, VisionTransformer)
        if self.is_transformer:
            self.backbone.set_input_size(img_size=(settings.size, settings.size))
            for block in self.backbone.blocks:
                block.attn.fused_attn = False  # At so few tokens, plain products are faster.
        else:
            self.backbone.to(memory_format=torch.channels_last)
        stages = group_modules(self.backbone, self.backbone.group_matcher(coarse=True))
        for stage in list(stages.values())[: min(settings.frozen_stages, len(stages) - 2)]:
            for name in stage:
                freeze(self.backbone, name)
        if settings.frozen_stages:
            for token in self.backbone.parameters(recurse=False):
                token.requires_grad = False
        self.normalise = Normalise(self.backbone)
        self.width: int = self.backbone.num_features * (2 if self.is_transformer else 1)
        self.head = nn.Linear(self.width, answers)
        nn.init.zeros_(self.head.weight)

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        maps: torch.Tensor = self.backbone.forward_features(self.normalise(pixels))
        if not self.is_transformer:
            return maps.mean((2, 3))
        return torch.cat([maps[:, 0], maps[:, self.backbone.num_prefix_tokens :].mean(1)], dim=1)

    def parts(self, name: str, examples: Pixels) -> tuple[Feature, list[Linear]]:
        """The network as a feature, and each answer as a classifier of the feature `name`."""
        network = export(self, examples, "int8" if self.is_transformer else "float16")
        crop = WindowCrop(self.settings.scale, self.settings.size, brighten=True)
        rows = zip(self.head.weight.detach().numpy(), self.head.bias.tolist(), strict=True)
        return Feature(crop, Embedding(network)), [Linear(name, *row) for row in rows]
