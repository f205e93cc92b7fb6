"""A feature is a crop of the face and an extractor that turns crops into vectors."""

from typing import Protocol, runtime_checkable

import numpy as np

from facepad.faces.face import Face
from facepad.runtime.arrays import Floats, Pixels
from facepad.runtime.network import Network
from facepad.runtime.part import Part


@runtime_checkable
class Crop(Protocol):
    def __call__(self, image_rgb: Pixels, face: Face, /) -> Pixels:
        """The (H, W, 3) pixels that an extractor reads."""


@runtime_checkable
class Extractor(Protocol):
    def __call__(self, crops: Pixels, /) -> Floats:
        """(N, H, W, 3) RGB bytes to (N, D) floats."""


class Embedding(Part, frozen=True, tag="embedding"):
    """A network from (N, H, W, 3) RGB bytes to (N, D) floats. It normalises its own input."""

    network: Network

    def __call__(self, crops: Pixels) -> Floats:
        return self.network.run(crops)[0]


class Feature(Part, frozen=True, tag="feature"):
    crop: Crop
    extractor: Extractor

    def __call__(self, image_rgb: Pixels, face: Face) -> Floats:
        """The (1, D) vector of one face."""
        return self.extractor(self.crop(image_rgb, face)[np.newaxis])
