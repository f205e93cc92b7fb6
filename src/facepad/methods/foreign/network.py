"""A model from another project's ONNX file."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np

from facepad.classifiers.outputs import Output, ReadOutput
from facepad.faces.box_crop import BoxCrop
from facepad.features.feature import Feature
from facepad.features.foreign import ForeignNetwork
from facepad.media.pictures import Color
from facepad.methods.foreign.wrapping import check_output, lineage_of, listed, wrapped
from facepad.model.pipeline import Model
from facepad.runtime.arrays import Floats
from facepad.runtime.errors import InputError, ModelFileError
from facepad.runtime.limits import MAX_MODEL_BYTES
from facepad.runtime.network import Network

_DTYPES: dict[str, Any] = {
    "tensor(float)": "float32",
    "tensor(float16)": "float16",
    "tensor(double)": "float64",
    "tensor(uint8)": "uint8",
}


def from_onnx(
    path: str | os.PathLike[str],
    *,
    window: float,
    color: Color,
    mean: float | Sequence[float],
    std: float | Sequence[float],
    live: int | Literal["mean"],
    output: Output,
    size: int | tuple[int, int] | None = None,
    square: bool = False,
    antialias: bool = False,
    output_index: int = 0,
    higher_is_attack: bool = False,
    name: str | None = None,
    terms: Sequence[str] = (),
    locator: str = "default",
    gate: bool = False,
) -> Model:
    """A model that shows the network each face's box, enlarged `window` times.

    The crop is resized to `size`, a side or (width, height), which a graph with a fixed input
    gives itself. Its values from 0 to 255, in the order of `color`, become (value - mean) / std.
    `live` is the number of the live class in the output, or "mean" for a map.
    A wrong guess at any of these gives wrong scores and no error, so none has a default.
    """
    check_output(output)
    if color not in ("rgb", "bgr"):
        raise InputError(f"color must be 'rgb' or 'bgr', not {color!r}")
    if not 0 < window <= 16:
        raise InputError(f"window is a multiple of the face's box, from 0 to 16, not {window}")
    network, name = _read(Path(path)), name or Path(path).stem
    channels_first, dtype, (width, height) = _input_of(network, size)
    means, stds = _per_channel("mean", mean), _per_channel("std", std)
    if min(stds) <= 0 or (dtype == "uint8" and (any(means) or set(stds) != {1})):
        raise InputError("std must be above 0, and a network that takes bytes has mean=0, std=1")
    if not 0 <= output_index < (count := len(network.open().get_outputs())):
        raise InputError(f"output_index must be below {count}, the network's number of outputs")
    extractor = ForeignNetwork(network, color, means, stds, channels_first, dtype, output_index)
    noise = np.random.default_rng(0).integers(256, size=(2, height, width, 3), dtype=np.uint8)
    _check_reading(extractor(noise), live, output)

    lineage = lineage_of(locator)
    terms = [f"The terms of the network {Path(path).name}.", *listed(terms)]
    feature = Feature(BoxCrop(float(window), width, height, square, antialias), extractor)
    classifier = ReadOutput(name, output, live, higher_is_attack)
    return wrapped(feature, classifier, lineage.card_of_foreign(name, "onnx", terms), lineage, gate)


def _read(path: Path) -> Network:
    try:
        if path.stat().st_size > MAX_MODEL_BYTES:
            raise ModelFileError(f"it is larger than the limit of {MAX_MODEL_BYTES >> 20} MiB")
        (network := Network(path.read_bytes())).open()
    except (OSError, ModelFileError) as error:
        reason = getattr(error, "strerror", None) or error
        raise ModelFileError(f"cannot read {path} as one whole ONNX file: {reason}") from error
    return network


def _input_of(
    network: Network, size: int | tuple[int, int] | None
) -> tuple[bool, Any, tuple[int, int]]:
    """Whether channels come first, the type of number, and the width and height."""
    inputs = network.open().get_inputs()
    shape = inputs[0].shape
    if len(inputs) > 1 or len(shape) != 4 or 3 not in shape[1::2] or inputs[0].type not in _DTYPES:
        found = ", ".join(f"{one.type} {one.shape}" for one in inputs)
        raise InputError(f"the network must take one batch of colour pictures, not {found}")
    channels_first = shape[1] == 3
    own = tuple(shape[:1:-1] if channels_first else shape[2:0:-1])
    chosen = own if size is None else (size, size) if isinstance(size, int) else tuple(size)
    if len(chosen) != 2 or not all(isinstance(side, int) and 0 < side <= 1024 for side in chosen):
        raise InputError(f"pass size, in pixels up to 1,024 a side; the network takes {shape}")
    if any(
        isinstance(side, int) and side != given for side, given in zip(own, chosen, strict=True)
    ):
        raise InputError(f"size is {size}, but the network takes {own[0]} by {own[1]} pixels")
    return channels_first, _DTYPES[inputs[0].type], (chosen[0], chosen[1])


def _per_channel(name: str, value: float | Sequence[float]) -> tuple[float, float, float]:
    values = np.asarray(value, float)
    if values.shape not in ((), (3,)) or not np.isfinite(values).all():
        raise InputError(f"{name} is one number, or one for each of the three channels")
    first, second, third = np.broadcast_to(values, 3).tolist()
    return first, second, third


def _check_reading(sample: Floats, live: int | Literal["mean"], output: Output) -> None:
    """Catch what can be caught from the network's outputs for some noise."""
    count = sample.shape[1]
    if live != "mean" and not (isinstance(live, int) and 0 <= live < count):
        raise InputError(f"live is 'mean' or a class from 0 to {count - 1}, not {live!r}")
    in_range = bool((np.abs(sample - 0.5) <= 0.501).all())
    if output == "logits" and count > 1 and in_range and np.allclose(sample.sum(1), 1, atol=1e-3):
        raise InputError("the network's outputs add up to 1; pass output='probabilities'")
    if output == "probabilities" and live != "mean" and not in_range:
        raise InputError("the network's outputs are not all from 0 to 1; pass output='logits'")
