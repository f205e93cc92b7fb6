"""A picture and its face, which stay together as the picture is cut, scaled or turned."""

from typing import NamedTuple, cast

import cv2
import numpy as np
from numpy.typing import ArrayLike

from facepad.faces.crops import cut
from facepad.faces.face import Face, clip_box
from facepad.media.resize import scale_by
from facepad.runtime.arrays import Box, Floats, Pixels

_USUAL_LANDMARKS = np.array([(-0.23, -0.11), (0.23, -0.11), (0, 0.09), (-0.19, 0.24), (0.19, 0.24)])


class Shot(NamedTuple):
    """The picture may have a fourth channel, which says what is opaque."""

    image: Pixels
    face: Face

    @property
    def extent(self) -> Floats:
        return np.array(self.image.shape[1::-1], float)

    @property
    def landmarks(self) -> Floats:
        """The face's own, or where they usually are in its box."""
        face = self.face
        if face.landmarks is not None:
            return face.landmarks
        return cast(Floats, face.centre + _USUAL_LANDMARKS * (face.width, face.height))

    def showing(self, image: Pixels) -> "Shot":
        return Shot(image, self.face)

    def cut(self, box: Box) -> "Shot":
        box = clip_box(box, self.image.shape)
        return Shot(cut(self.image, box), self.face.moved(-box[0], -box[1]))

    def around(self, reach: ArrayLike) -> "Shot":
        """At most `reach` face sizes left of, above, right of and below the face's centre."""
        edges = np.tile(self.face.centre, 2) + np.multiply(reach, (-1, -1, 1, 1)) * self.face.size
        return self.cut(as_box(edges))

    def zoomed(self, zoom: float) -> "Shot":
        return Shot(scale_by(self.image, zoom), self.face_after(np.eye(2, 3) * zoom))

    def at_most(self, face_size: float) -> "Shot":
        return self.zoomed(face_size / self.face.size) if self.face.size > face_size else self

    def turned(self, degrees: float, border: int) -> "Shot":
        matrix = cast(Floats, cv2.getRotationMatrix2D(self.face.centre, degrees, 1))
        image = cv2.warpAffine(self.image, matrix, self.image.shape[1::-1], borderMode=border)
        return Shot(cast(Pixels, image), self.face_after(matrix))

    def face_after(self, affine: Floats) -> Face:
        linear, shift = affine[:, :2], affine[:, 2]
        centre = linear @ self.face.centre + shift
        half = np.linalg.norm(linear, axis=0) * (self.face.width, self.face.height) / 2
        return Face(as_box(np.r_[centre - half, centre + half]), self.landmarks @ linear.T + shift)


def as_box(edges: ArrayLike) -> Box:
    left, top, right, bottom = np.asarray(edges).round().astype(int).tolist()
    return left, top, max(right, left + 1), max(bottom, top + 1)


def between(rng: np.random.Generator, low: float, high: float) -> float:
    """A draw whose logarithm is uniform."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def as_point(place: Floats) -> list[int]:
    return cast(list[int], place.round().astype(int).tolist())


def blur(values: Floats, sigma: float) -> Floats:
    return cast(Floats, cv2.GaussianBlur(values, (0, 0), sigma))


def plain(shape: tuple[int, ...], colour: ArrayLike) -> Pixels:
    return np.tile(np.clip(colour, 0, 255).astype(np.uint8), (*shape[:2], 1))


def over(top: Pixels, beneath: Pixels, cover: Floats) -> Pixels:
    """`top` laid on `beneath`, as far as `cover` says from 0 to 1."""
    return cast(Pixels, cv2.blendLinear(top, beneath, cover, 1 - cover))


def lit(image: Pixels, light: Floats) -> Pixels:
    """The picture times an (H, W) `light`."""
    return cast(Pixels, cv2.multiply(image, cv2.merge([light] * 3), dtype=cv2.CV_8U))


def smooth_noise(shape: tuple[int, ...], cells: int, rng: np.random.Generator) -> Floats:
    """An (H, W) field with about `cells` hills and hollows each way, of a height near 1."""
    coarse = rng.standard_normal((cells, cells), np.float32)
    return cast(Floats, cv2.resize(coarse, shape[1::-1], interpolation=cv2.INTER_CUBIC))


def places(image: Pixels) -> tuple[Floats, Floats]:
    """A row of x and a column of y, in units of the picture's long side."""
    y, x = (np.arange(n, dtype=np.float32) / max(image.shape) for n in image.shape[:2])
    return x, y[:, np.newaxis]


def distance_from_a_point(
    x: Floats, y: Floats, rng: np.random.Generator, inset: float = 0
) -> Floats:
    """The squared distance from a random point, which keeps a share `inset` from the edges."""
    across, down = (rng.uniform(inset, 1 - inset, 2) * (x.max(), y.max())).tolist()
    return cast(Floats, (x - across) ** 2 + (y - down) ** 2)
