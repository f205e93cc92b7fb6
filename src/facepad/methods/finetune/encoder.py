"""A timm backbone as an encoder of crops, with a linear head for each answer."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
from timm.layers.patch_dropout import PatchDropout
from timm.models import group_modules
from timm.models.vision_transformer import VisionTransformer
from torch import nn

from facepad.classifiers.linear import Linear
from facepad.features.feature import Embedding
from facepad.runtime.arrays import Floats
from facepad.training.backbones import Normalise, freeze, load_backbone


@dataclass(frozen=True)
class Settings:
    """One network and its schedule. A `rate` of None suits the kind of backbone."""

    backbone: str = "timm/vit_small_patch14_dinov2.lvd142m"
    size: int = 154
    steps: int = 500
    batch_size: int = 32
    rate: float | None = None
    frozen_stages: int = 5
    """How many of the backbone's first stages, counting the stem, do not learn."""


TEXTURE = Settings("timm/mobilenetv3_large_100.ra_in1k", 96, steps=800, rate=7e-4, frozen_stages=1)
_SKIPPED_PATCHES = 0.35  # A transformer learns from the rest of each view, in much less time.


def chosen_settings(
    backbone: str | None, size: int | None, steps: int | None
) -> tuple[Settings, Settings]:
    """The scene and texture networks. A backbone in a folder serves both, so no hub is needed."""
    usual = Settings()
    scene = Settings(backbone or usual.backbone, size or usual.size, steps or usual.steps)
    if backbone and Path(backbone).is_dir():
        return scene, scene
    return scene, replace(TEXTURE, steps=scene.steps * TEXTURE.steps // usual.steps)


class Encoder(nn.Module):
    """(N, size, size, 3) bytes to (N, width) embeddings. `head` is kept out of the export.

    A taller input is several squares, one above another, and gives their mean embedding.
    """

    def __init__(self, settings: Settings, answers: int = 2) -> None:
        super().__init__()
        self.backbone: Any = load_backbone(settings.backbone, num_classes=0)
        self.is_transformer = isinstance(self.backbone, VisionTransformer)
        self.settings = settings
        if self.is_transformer:
            self.backbone.set_input_size(img_size=(settings.size, settings.size))
            self.backbone.patch_drop = PatchDropout(
                _SKIPPED_PATCHES, self.backbone.num_prefix_tokens
            )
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
        size = self.settings.size
        squares = self.normalise(pixels.reshape(-1, size, size, 3))
        maps: torch.Tensor = self.backbone.forward_features(squares)
        if self.is_transformer:
            pooled = torch.cat([maps[:, 0], maps[:, self.backbone.num_prefix_tokens :].mean(1)], 1)
        else:
            pooled = nn.functional.adaptive_avg_pool2d(maps, 1)  # Faster in ONNX than a mean.
        return pooled.reshape(pixels.shape[0], -1, self.width).mean(1)


@dataclass(frozen=True)
class Trained:
    """An encoder that needs no PyTorch, with a row of `weights` for each answer."""

    embedding: Embedding
    size: int
    weights: Floats
    biases: Floats

    def head(self, feature: str, answer: int = 0) -> Linear:
        return Linear(feature, self.weights[answer], float(self.biases[answer]))
