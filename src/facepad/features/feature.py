"""A feature is a crop of the face and an extractor that turns crops into vectors."""

import numpy as np

from facepad.faces.aligned import AlignedCrop
from facepad.faces.crops import WindowCrop
from facepad.faces.face import Face
from facepad.faces.patches import PatchCrop
from facepad.faces.surroundings import FoveatedCrop, SceneCrop
from facepad.features.lbp import Mlbp, Ovlbp
from facepad.runtime.arrays import Floats, Pixels
from facepad.runtime.network import Network
from facepad.runtime.part import Part


class Embedding(Part, frozen=True, tag="embedding"):
    """A network from (N, H, W, 3) RGB bytes to (N, D) floats. It normalises its own input."""

    network: Network

    def __call__(self, crops: Pixels) -> Floats:
        return self.network.run(crops)[0]


Crop = WindowCrop | SceneCrop | FoveatedCrop | PatchCrop | AlignedCrop
Extractor = Embedding | Mlbp | Ovlbp


class Feature(Part, frozen=True, tag="feature"):
    crop: Crop
    extractor: Extractor

    def __call__(self, image_rgb: Pixels, face: Face) -> Floats:
        """The (1, D) vector of one face."""
        return self.extractor(self.crop(image_rgb, face)[np.newaxis])
