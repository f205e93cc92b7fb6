"""Models by name or path."""

import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from facepad.faces.detector import Detect, Detector
from facepad.faces.finding import BoxLike
from facepad.faces.yunet import load_yunet
from facepad.media.pictures import Color, PictureSource
from facepad.model.archive import read_archive
from facepad.model.card import Strictness
from facepad.model.pipeline import FacePolicy, Model
from facepad.model.results import Result
from facepad.runtime.network import Device, providers_for

SHIPPED = ("default", "fast", "open")
WEIGHTS = Path(__file__).with_name("weights")


def load(
    model: str | os.PathLike[str] = "default",
    *,
    locator: str | os.PathLike[str] | Detect | None = None,
    device: Device = "cpu",
    lazy: bool = False,
) -> Model:
    """Open "default", "fast", "open" or a model file.

    `locator` replaces the model's own with YuNet: its ONNX file, or "yunet" to download it.
    Or it is a detector of your own: any callable from an RGB picture to boxes.
    `lazy` gives the first verdict sooner. Each network is read when it is first needed, so the
    file must stay as it is, and the first few scores can differ in the last digits.
    """
    if device != "cpu":
        providers_for(device)  # Refuse now, not at the first picture.
    if model in SHIPPED:
        loaded = _shipped(model, device, lazy)
    else:
        loaded = read_archive(Path(model), Model, device, lazy)
    if locator is None:
        return loaded
    if callable(locator):
        return replace(loaded, locator=Detector(locator, loaded.locator), enough_pixels=None)
    return replace(loaded, locator=load_yunet(os.fspath(locator)), enough_pixels=None)


def check(
    source: PictureSource,
    *,
    model: str | os.PathLike[str] = "default",
    color: Color = "rgb",
    box_xyxy: BoxLike | None = None,
    boxes_xyxy: Iterable[BoxLike] | None = None,
    faces: FacePolicy = "all",
    strictness: Strictness = "normal",
) -> Result:
    """`load(model).check(source)`. A shipped model is read once and kept."""
    return load(model).check(
        source,
        color=color,
        box_xyxy=box_xyxy,
        boxes_xyxy=boxes_xyxy,
        faces=faces,
        strictness=strictness,
    )


@cache
def _shipped(name: str, device: Device, lazy: bool) -> Model:
    return read_archive(WEIGHTS / f"{name}.facepad", Model, device, lazy)
