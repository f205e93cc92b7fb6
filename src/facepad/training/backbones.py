"""Pretrained networks from timm, by hub name or from a folder."""

from pathlib import Path
from typing import Any

import timm
import torch
from timm.layers.norm_act import freeze_batch_norm_2d
from torch import nn

from facepad.runtime.errors import InputError


def load_backbone(name: str, *, pretrained: bool = True, **timm_options: Any) -> Any:
    """Create a timm model from a name such as `timm/resnet18.a1_in1k`, or from a folder."""
    source = f"local-dir:{name}" if Path(name).is_dir() else name.removeprefix("timm/")
    try:
        return timm.create_model(source, pretrained=pretrained, **timm_options)
    except Exception as error:  # timm and the hub client share no error class.
        raise InputError(
            f"the backbone {name!r} could not be loaded: {error}\nName a timm model that "
            "Hugging Face serves to you, or a folder with its config.json and model.safetensors."
        ) from error


class Normalise(nn.Module):
    """(N, H, W, 3) RGB bytes to the (N, 3, H, W) floats that `backbone` was trained on."""

    scale: torch.Tensor
    shift: torch.Tensor

    def __init__(self, backbone: Any) -> None:
        super().__init__()
        mean, std = (torch.tensor(backbone.pretrained_cfg[key]) for key in ("mean", "std"))
        self.register_buffer("scale", (1 / (255 * std)).view(3, 1, 1))
        self.register_buffer("shift", (-mean / std).view(3, 1, 1))

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        return pixels.permute(0, 3, 1, 2).float() * self.scale + self.shift


def freeze(network: nn.Module, name: str) -> None:
    """Stop a part of `network` from learning, and fix its batch statistics for good."""
    part = freeze_batch_norm_2d(network.get_submodule(name).requires_grad_(False))
    network.set_submodule(name, part)
