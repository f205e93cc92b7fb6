"""The quality gate: which faces are too poor to judge, and why."""

import math
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from facepad.faces.crops import WindowCrop, cut
from facepad.faces.face import Face, area, clip_box
from facepad.media.resize import resize
from facepad.runtime.arrays import Pixels
from facepad.runtime.network import Network
from facepad.runtime.part import Part

Flaw = Literal[
    "face_too_small",
    "too_dark",
    "overexposed",
    "blurred",
    "face_cut_off",
    "face_unclear",
    "face_covered",
    "no_colour",
]
_SIDE = 48
_GREY_SPREAD = 4  # Levels between channels that compression can leave in a grey picture.
_OVERLAY = 0.05


@dataclass(frozen=True)
class Quality:
    """Measurements of the face alone, so that a bright window behind it changes nothing."""

    highlight: float
    """The brightest 2% of the strongest channel. Dark skin in good light still has highlights."""
    burnt: float
    """The share of pixels that are white in every channel."""
    sharpness: float
    """Fine detail relative to coarse detail, which brightness and contrast cancel out of."""


def measure(face_rgb: Pixels) -> Quality:
    small = resize(face_rgb, _SIDE, _SIDE)
    red, green, blue = cv2.split(small)
    strongest = cv2.max(cv2.max(red, green), blue).ravel()
    rank = int(0.98 * strongest.size)
    grey = cv2.cvtColor(small, cv2.COLOR_RGB2GRAY).astype(np.float32)
    soft = cv2.GaussianBlur(grey, (5, 5), 1.0)
    softer = cv2.GaussianBlur(soft, (13, 13), 3.0)
    return Quality(
        highlight=float(np.partition(strongest, rank)[rank]),
        burnt=np.count_nonzero(grey > 248) / grey.size,
        sharpness=cv2.norm(grey, soft) / max(cv2.norm(soft, softer), 1.0),
    )


def is_grey(image_rgb: Pixels) -> bool:
    """Whether a picture is black and white, but for a small overlay such as a camera's clock."""
    sampled = cv2.resize(image_rgb, (_SIDE, _SIDE), interpolation=cv2.INTER_NEAREST)
    red, green, blue = cv2.split(sampled)
    spread = np.maximum(cv2.absdiff(green, red), cv2.absdiff(green, blue))
    return bool(np.count_nonzero(spread > _GREY_SPREAD) <= _OVERLAY * spread.size)


class Cover(Part, frozen=True, tag="cover"):
    """Whether a hand or a mask hides a face. The network gives the log-odds that nothing does."""

    crop: WindowCrop
    network: Network
    least_margin: float

    def __call__(self, image_rgb: Pixels, face: Face) -> bool:
        margin = self.network.run(self.crop(image_rgb, face)[np.newaxis])[0][0, 0]
        return not margin >= self.least_margin


class Gate(Part, frozen=True, tag="gate"):
    """The limits within which a model's verdict can be trusted."""

    min_size: float = 40.0
    """Pixels, as `Face.size` counts them."""
    min_inside: float = 0.75
    """The share of the face's box that lies inside the picture."""
    min_context: float = 1.1
    """The picture's size over the face's: a tight crop hides what the model looks at."""
    min_highlight: float = 35.0
    max_burnt: float = 0.6
    min_sharpness: float = 0.3
    needs_colour: bool = False
    """Refuse a grey face in a grey picture. A grey print in a room is still judged."""
    cover: Cover | None = None

    def __call__(
        self, image_rgb: Pixels, face: Face, reduction: int = 1, quality: Quality | None = None
    ) -> tuple[Flaw, ...]:
        """The face's flaws. The picture was shrunk `reduction` times as it was decoded.

        `quality` is the face's, if the caller has measured it.
        """
        inside = clip_box(face.box_xyxy, image_rgb.shape)
        face_rgb = cut(image_rgb, inside)
        quality = quality or measure(face_rgb)
        cut_off = area(inside) < self.min_inside * area(face.box_xyxy)
        tight = math.sqrt(math.prod(image_rgb.shape[:2])) < self.min_context * face.size
        checks: dict[Flaw, bool] = {
            "face_too_small": face.size * reduction < self.min_size,
            "too_dark": quality.highlight < self.min_highlight,
            "overexposed": quality.burnt > self.max_burnt,
            "blurred": quality.sharpness < self.min_sharpness,
            "face_cut_off": cut_off or tight,
            "face_unclear": face.unclear,
            "face_covered": self.cover is not None and self.cover(image_rgb, face),
            "no_colour": self.needs_colour and is_grey(image_rgb) and is_grey(face_rgb),
        }
        return tuple(flaw for flaw, failed in checks.items() if failed)
