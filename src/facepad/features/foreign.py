"""Features that come from other people's networks and functions."""

from typing import Literal

import numpy as np

from facepad.faces.face import Face
from facepad.features.feature import Crop
from facepad.runtime.arrays import Floats, Pixels
from facepad.runtime.network import Network
from facepad.runtime.part import Part


class ForeignNetwork(Part, frozen=True, tag="foreign_network"):
    """An ONNX graph as its makers exported it, with the preparation that it expects."""

    network: Network
    color: Literal["rgb", "bgr"]
    mean: tuple[float, float, float]
    std: tuple[float, float, float]
    """Values from 0 to 255 become (value - mean) / std, in the order of `color`."""
    channels_first: bool
    dtype: Literal["float32", "float16", "float64", "uint8"]
    output_index: int

    def __call__(self, crops: Pixels) -> Floats:
        ordered = crops[..., ::-1] if self.color == "bgr" else crops
        batch = (ordered - np.array(self.mean, np.float32)) / np.array(self.std, np.float32)
        batch = batch.transpose(0, 3, 1, 2) if self.channels_first else batch
        # Most exported graphs take one picture at a time.
        inputs = (np.ascontiguousarray(one[np.newaxis], self.dtype) for one in batch)
        outputs = [self.network.run(one)[self.output_index] for one in inputs]
        return np.stack([np.ravel(output) for output in outputs]).astype(np.float64)


class OwnFunction(Part, frozen=True, tag="own_function"):
    """Takes a crop's place, since the function chooses its own pixels and gives numbers."""

    function: Crop

    def __call__(self, image_rgb: Pixels, face: Face) -> np.ndarray:
        view = image_rgb.view()
        view.flags.writeable = False  # The caller's frame may go on to be recognised.
        return np.ravel(np.asarray(self.function(view, face), np.float64))


class Unchanged(Part, frozen=True, tag="unchanged"):
    """The extractor that goes with `OwnFunction`."""

    def __call__(self, values: np.ndarray) -> Floats:
        return values
