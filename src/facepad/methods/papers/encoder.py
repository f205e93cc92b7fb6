"""A pretrained backbone as a two-class network whose inner layers serve as features."""

from typing import Any, Self

import torch
from timm.models import VGG, group_parameters
from torch import nn

from facepad.runtime.errors import InputError
from facepad.training.backbones import Normalise

VGG_INPUTS = range(224, 256)  # The sizes that reach fc6 as 7x7 maps.
_LEAST_SIZE = 32


class Encoder(nn.Module):
    """(N, H, W, 3) bytes to (N, D) features. `logits` is the output that training uses."""

    columns: dict[str, slice]
    """Where each named layer lies in the features."""

    def __init__(self, backbone: Any, width: int, dropout: float) -> None:
        super().__init__()
        self.normalise = Normalise(backbone)
        self.dropout = nn.Dropout(dropout)
        self.output = nn.Linear(width, 2)
        nn.init.zeros_(self.output.weight)
        nn.init.zeros_(self.output.bias)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for module in self.modules():
            if isinstance(module, nn.BatchNorm2d):  # Frozen blocks must not drift with the batches.
                module.eval()
        return self

    def logits(self, pixels: torch.Tensor) -> torch.Tensor:
        raise NotImplementedError

    def blocks(self) -> list[list[nn.Parameter]]:
        """The weights block by block from the input; the last entry is all that follows them."""
        raise NotImplementedError


class VggEncoder(Encoder):
    """Table 2 of the 2018 paper, for any depth of VGG."""

    def __init__(self, backbone: Any, layers: tuple[str, ...], dropout: float) -> None:
        super().__init__(backbone, backbone.pre_logits.fc2.out_channels, dropout)
        self.convolutions = backbone.features
        # timm has these as convolutions, which train and run at half the speed.
        self.fc6, self.fc7 = _dense(backbone.pre_logits.fc1), _dense(backbone.pre_logits.fc2)
        self.columns, start = {}, 0
        for layer in layers:
            width = (self.fc6 if layer.endswith("6") else self.fc7).out_features
            self.columns[layer] = slice(start, start + width)
            start += width

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        layers = self._layers(pixels)
        return torch.cat([layers[name] for name in self.columns], dim=1)

    def logits(self, pixels: torch.Tensor) -> torch.Tensor:
        logits: torch.Tensor = self.output(self.dropout(self._layers(pixels)["relu7"]))
        return logits

    def blocks(self) -> list[list[nn.Parameter]]:
        blocks: list[list[nn.Parameter]] = [[]]
        for layer in self.convolutions:
            blocks[-1] += layer.parameters()
            if isinstance(layer, nn.MaxPool2d):
                blocks.append([])
        blocks[-1] += (*self.fc6.parameters(), *self.fc7.parameters(), *self.output.parameters())
        return blocks

    def _layers(self, pixels: torch.Tensor) -> dict[str, torch.Tensor]:
        relu6 = self.fc6(self.convolutions(self.normalise(pixels)).flatten(1)).relu()
        fc7 = self.fc7(self.dropout(relu6))
        return {"relu6": relu6, "fc7": fc7, "relu7": fc7.relu()}


class PooledEncoder(Encoder):
    """Any other timm backbone, whose feature is what its own classifier would read."""

    def __init__(self, backbone: Any, dropout: float) -> None:
        super().__init__(backbone, backbone.head_hidden_size, dropout)
        self.backbone = backbone
        self.columns = {"pooled": slice(0, backbone.head_hidden_size)}

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        features: torch.Tensor = self.backbone(self.normalise(pixels))
        return features

    def logits(self, pixels: torch.Tensor) -> torch.Tensor:
        logits: torch.Tensor = self.output(self.dropout(self(pixels)))
        return logits

    def blocks(self) -> list[list[nn.Parameter]]:
        matcher = self.backbone.group_matcher(coarse=True)
        groups = group_parameters(self.backbone, matcher, return_values=True)
        return [*(groups[depth] for depth in sorted(groups)), list(self.output.parameters())]


def build_encoder(backbone: Any, size: int, layers: tuple[str, ...], dropout: float) -> Encoder:
    """Wrap a timm model that was made with no classifier, for inputs `size` pixels square."""
    if isinstance(backbone, VGG):
        if size not in VGG_INPUTS:
            raise InputError(f"a VGG takes a --size from {VGG_INPUTS[0]} to {VGG_INPUTS[-1]}")
        return VggEncoder(backbone, layers, dropout)
    if size < _LEAST_SIZE:
        raise InputError(f"--size must be at least {_LEAST_SIZE}")
    if hasattr(backbone, "set_input_size"):
        backbone.set_input_size(img_size=(size, size))
    return PooledEncoder(backbone, dropout)


def _dense(convolution: Any) -> nn.Linear:
    weight = convolution.weight.detach().flatten(1)
    dense = nn.Linear(weight.shape[1], weight.shape[0], device="meta")
    dense.weight, dense.bias = nn.Parameter(weight), convolution.bias
    return dense
