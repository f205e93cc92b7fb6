"""The things that an attacker holds up. Each is a shot whose fourth channel is its outline.

A prop's short side is at most `widest` faces, so that an edge stays in view.
"""

from typing import cast

import cv2
import numpy as np

from facepad.runtime.arrays import Floats, Pixels
from facepad.training.simulation.shot import Shot, as_box, between, blur, lit, over, plain
from facepad.training.simulation.silhouette import silhouette
from facepad.training.simulation.surfaces import on_paper, on_screen


def device(shot: Shot, widest: float, rng: np.random.Generator) -> Shot:
    """A phone either way up, a tablet or a monitor."""
    kind = rng.random()
    is_phone, upright = kind < 0.7, kind < 0.45 or kind > 0.93
    short = between(rng, 1.1 if upright else 1.5, widest) * shot.face.size
    long = short * (rng.uniform(1.8, 2.2) if is_phone else rng.uniform(1.33, 1.8))
    photo = _part(shot, np.array((short, long) if upright else (long, short)), rng)
    photo = _on_plain_ground(photo, rng) if rng.random() < 0.12 else photo
    spare = np.maximum(((short, long) if upright else (long, short)) - photo.extent, 0)
    screen = _padded(photo, spare / 2, (int(rng.choice([5, 5, 30, 240])),) * 3)
    image = on_screen(_with_interface(screen.image, rng), rng.uniform(0.1, 1), rng)
    rounding = short * (rng.uniform(0.03, 0.12) if is_phone else 0.005)
    shade = rng.uniform(3, 45) if rng.random() < 0.88 else rng.uniform(150, 235)
    prop = screen.showing(_outlined(image, _rounded(image.shape, rounding)))
    case = rng.uniform(20, 200) + rng.normal(0, 25, 3)
    for colour, width in ((np.full(3, shade), between(rng, 0.015, 0.08)), (case, 0.025 * kind)):
        rounding += short * width if is_phone else 0
        prop = _in_frame(prop, short * width, colour, rounding)
    return prop


def sheet(shot: Shot, widest: float, rng: np.random.Generator) -> Shot:
    """A print with or without a white margin, sometimes on a plain ground or folded."""
    width = between(rng, 1.0, min(widest, 3.2)) * shot.face.size
    photo = _part(
        shot, np.array([width, max(width, 1.2 * shot.face.size) * rng.uniform(1, 1.5)]), rng
    )
    photo = _on_plain_ground(photo, rng) if rng.random() < 0.25 else photo
    if rng.random() < 0.45:
        photo = _padded(
            photo, width * between(rng, 0.02, 0.2) * rng.uniform(0.6, 1.4, 2), (245,) * 3
        )
    image = _creased(on_paper(photo.image, rng.uniform(0.05, 1), rng), rng)
    return photo.showing(_outlined(image, np.ones(image.shape[:2], np.float32)))


def cut_out(shot: Shot, rng: np.random.Generator, face_only: bool = False) -> Shot:
    """A print cut around the face, the head, the neck or the shoulders, perhaps with holes."""
    below = rng.choice([rng.uniform(0.58, 0.7), rng.uniform(0.75, 1.0), rng.uniform(1.0, 1.5)])
    side = rng.uniform(0.85, 1.3)
    photo = shot.around((side, 1.15, side, 0.7 if face_only else below))
    face = photo.face
    if face_only:
        inside = np.zeros(photo.image.shape[:2], np.uint8)
        oval = np.array([face.width, face.height]) * rng.uniform(0.95, 1.25, 2)
        cv2.ellipse(inside, (face.centre, oval.tolist(), 0), (1,), -1)
    else:
        inside = (blur(silhouette(photo), face.size / 25) > rng.uniform(0.15, 0.7)).astype(np.uint8)
    shape = np.zeros(inside.shape, np.float32)
    for contour in cv2.findContours(inside, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        snips = cv2.approxPolyDP(contour, face.size * rng.uniform(0.004, 0.025), True)
        cv2.fillPoly(shape, [snips], (1,))
    if rng.random() < 0.4:
        eye = (face.size * rng.uniform((0.15, 0.07), (0.26, 0.15))).tolist()
        holes = [*photo.landmarks[:2], photo.landmarks[3:].mean(0)]
        for hole in holes[: 2 + (rng.random() < 0.3)]:
            cv2.ellipse(shape, (hole.tolist(), eye, rng.normal(0, 6)), (0,), -1)
    rim = ((1 - blur(shape, rng.uniform(0.6, 1.6))) * rng.uniform(0, 3)).clip(0, 1)
    image = over(np.full_like(photo.image, 235), photo.image, rim)  # The cut shows bare paper.
    return photo.showing(
        _outlined(_creased(on_paper(image, rng.uniform(0.25, 1), rng), rng), shape)
    )


def _part(shot: Shot, size: Floats, rng: np.random.Generator) -> Shot:
    """At most `size` pixels of the picture, with the face somewhere in them."""
    play = np.maximum(size - (shot.face.width, 1.2 * shot.face.height), 0)
    corner = shot.face.centre - size / 2 + play * rng.uniform((-0.25, -0.1), (0.25, 0.35))
    corner = corner.clip(0, np.maximum(shot.extent - size, 0))
    return shot.cut(as_box(np.r_[corner, corner + size]))


def _on_plain_ground(photo: Shot, rng: np.random.Generator) -> Shot:
    ground = (240, 240, 240) if rng.random() < 0.65 else rng.uniform(0, 230, 3) * rng.random()
    cover = (3 * silhouette(photo) - 1).clip(0, 1)
    return photo.showing(over(photo.image, plain(photo.image.shape, ground), cover))


def _padded(shot: Shot, spare: Floats, colour: tuple[int, ...]) -> Shot:
    x, y = np.ceil(spare).astype(int).tolist()
    image = cv2.copyMakeBorder(shot.image, y, y, x, x, cv2.BORDER_CONSTANT, value=colour)
    return Shot(cast(Pixels, image), shot.face.moved(x, y))


def _outlined(image: Pixels, shape: Floats) -> Pixels:
    outlined = cv2.cvtColor(image, cv2.COLOR_RGB2RGBA)
    outlined[..., 3] = 255 * shape
    return cast(Pixels, outlined)


def _rounded(shape: tuple[int, ...], radius: float) -> Floats:
    """An (H, W) rectangle with round corners."""
    y, x = (
        (np.abs(np.arange(n, dtype=np.float32) - (n - 1) / 2) - n / 2 + radius).clip(0)
        for n in shape[:2]
    )
    return cast(Floats, (radius + 0.5 - np.sqrt(x**2 + y[:, None] ** 2)).clip(0, 1, dtype="f4"))


def _in_frame(prop: Shot, width: float, colour: Floats, rounding: float) -> Shot:
    wider = _padded(prop, np.full(2, width), (0, 0, 0, 0))
    inner = cast(Pixels, cv2.cvtColor(wider.image, cv2.COLOR_RGBA2RGB))
    frame = plain(inner.shape, colour)
    image = over(inner, frame, wider.image[..., 3] / np.float32(255))
    return wider.showing(_outlined(image, _rounded(image.shape, rounding)))


def _with_interface(screen: Pixels, rng: np.random.Generator) -> Pixels:
    """Bars and lines of text near the top and bottom, and a camera's notch."""
    image, (height, width) = screen.copy(), screen.shape[:2]
    for end in (image, image[::-1]):
        if rng.random() < 0.3:
            colour = rng.choice([20, 245]) if rng.random() < 0.75 else rng.uniform(0, 255, 3)
            end[: int(height * rng.uniform(0.04, 0.16))] = colour
    for _ in range(rng.integers(5)):
        text = "".join(map(chr, rng.integers(48, 123, rng.integers(3, 16))))
        y = height * (rng.uniform(0.03, 0.12) if rng.random() < 0.5 else rng.uniform(0.85, 0.98))
        place, shade = (int(rng.uniform(0, 0.7) * width), int(y)), int(rng.choice([20, 245]))
        cv2.putText(image, text, place, 0, min(height, width) / 500, (shade,) * 3, 1, cv2.LINE_AA)
    if height > width and rng.random() < 0.5:
        notch = (width * rng.uniform(0.05, 0.35), width * 0.07)
        cv2.ellipse(image, ((width / 2, width * 0.03), notch, 0), (8, 8, 8), -1)
    return image


def _creased(image: Pixels, rng: np.random.Generator) -> Pixels:
    """A fold catches the light on one side."""
    if rng.random() > 0.25:
        return image
    y, x = np.indices(image.shape[:2], np.float32)
    along, across = (y, x) if rng.random() < 0.5 else (x, y)
    offset = across - across.max() * rng.uniform(0.3, 0.7) + rng.normal(0, 0.05) * along
    light = 1 + rng.normal(0, 0.1) * np.tanh(offset) + rng.uniform(0, 0.35) * np.exp(-(offset**2))
    return lit(image, light)
