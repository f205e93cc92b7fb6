"""Whole attacks: a live picture on a prop, held up in another person's room."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np

from facepad.faces.crops import cut
from facepad.faces.face import Face, clip_box
from facepad.media.resize import scale_by
from facepad.runtime.arrays import Floats, Pixels
from facepad.training.simulation import props
from facepad.training.simulation.hands import skin_of, with_hand
from facepad.training.simulation.shot import Shot, as_box, between, blur, lit, over
from facepad.training.simulation.surfaces import held_near, on_paper, on_screen

_FACE_SIZE = 84


def fill_frame(shot: Shot, view: float, rng: np.random.Generator) -> Shot:
    """A screen or print with at most one edge in view, so its surface must show plainly."""
    near, strength = shot.around(view / 2 * rng.uniform(0.6, 1.1, 4)), rng.uniform(0.7, 1.25)
    if rng.random() < 0.15:
        return near.showing(on_paper(near.image, strength, rng))
    shown = near.showing(on_screen(near.image, 1.2 * strength, rng))
    has_room = near.extent.min() > 2.2 * near.face.size
    return _with_one_bezel(shown, rng) if has_room and rng.random() < 0.35 else shown


def _with_one_bezel(shot: Shot, rng: np.random.Generator) -> Shot:
    """A large screen's dark edge, askew at one side of the frame, and the wall beyond it."""
    image, size = shot.image.copy(), shot.face.size
    angle = rng.integers(4) * np.pi / 2 + rng.normal(0, 0.07)
    outward, along = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    edge = shot.extent / 2 * (1 + outward) - outward * size * rng.uniform(0.05, 0.4)
    wall = rng.uniform(10, 160) * np.exp(rng.normal(0, 0.15, 3))
    for depth, colour in ((0, np.full(3, rng.uniform(0, 30))), (between(rng, 0.06, 0.5), wall)):
        spans = np.array([(depth, -9), (depth, 9), (9, 9), (9, -9)]) * size
        corners = (edge + spans @ np.array([outward, along])).astype(np.int32)
        cv2.fillConvexPoly(image, corners, colour.tolist(), cv2.LINE_AA)
    return shot.showing(image)


@dataclass(frozen=True)
class HoldUp:
    """Stages an attack whose edge shows within a square `view` faces wide.

    `holder` draws the live picture whose person and room are behind the prop.
    """

    holder: Callable[[np.random.Generator], Shot]

    def __call__(self, shot: Shot, view: float, rng: np.random.Generator) -> Shot:
        shot, kind = shot.at_most(_FACE_SIZE), rng.random()
        is_paper, before_face, worn = kind > 0.52, kind > 0.82, kind > 0.91
        if kind > 0.8:
            prop = props.cut_out(shot, rng, face_only=kind > 0.94)
        else:
            make = props.sheet if is_paper else props.device
            prop = make(shot, max(0.8 * view, 1.6), rng)
        size = prop.face.size
        # The frame may cut the prop off, but it leaves room beyond the nearest edges.
        least = np.minimum(prop.extent.min() / 2 / size + 0.15, view / 2)
        reach = np.array([between(rng, 0.9, max(view / 2, 1.6)) for _ in range(4)])
        reach = np.maximum(reach, least * rng.uniform(0.9, 1.2, 4)) * size
        holder = self.holder(rng)
        room, centre = _room(holder, reach, size, before_face, worn, rng)
        extent = np.array(room.shape[1::-1])
        layer, face = _posed(prop, centre, extent, is_paper, 0.4 if worn else 1.0, rng)
        if not worn and rng.random() < 0.3:  # Its edges are blurred too.
            layer = held_near(layer, rng)
        cover = blur(layer[..., 3] / np.float32(255), rng.uniform(0.3, 0.9))
        grips = [] if worn else _grips(cover, centre, rng)
        skin, finger = (
            skin_of(holder, rng),
            size * between(rng, 0.11, 0.13 if before_face else 0.35),
        )
        behind = rng.random() < 0.4
        for edge, outward in grips if behind else []:
            room = with_hand(room, edge, outward, finger, skin, rng)
        shadow = np.roll(
            blur(cover, size * 0.03), (rng.normal(0, 0.03, 2) * size).astype(int), (0, 1)
        )
        room = lit(room, 1 - rng.uniform(0, 0.6) * shadow)
        # A screen that outshines the room makes the camera darken the room.
        room = cast(
            Pixels, cv2.convertScaleAbs(room, alpha=1 if is_paper else rng.uniform(0.45, 1.1))
        )
        image = over(cast(Pixels, cv2.cvtColor(layer, cv2.COLOR_RGBA2RGB)), room, cover)
        for edge, outward in [] if behind else grips:
            inward = -np.array([np.cos(outward), np.sin(outward)]) * finger * rng.uniform(0.3, 1.2)
            image = with_hand(image, edge + inward, outward, finger, skin, rng)
        return Shot(image, face)


def _room(
    holder: Shot,
    reach: Floats,
    size: float,
    before_face: bool,
    worn: bool,
    rng: np.random.Generator,
) -> tuple[Pixels, Floats]:
    """The holder's picture, and the place in it for the prop: before their face, or lower.

    It extends `reach` pixels each way from there, or as far as the picture goes when that is worn.
    """
    zoom = size / holder.face.size * (rng.uniform(0.9, 1.05) if worn else between(rng, 0.6, 1.1))
    place = np.array(holder.face.centre)
    if not before_face:
        if rng.random() < 0.6:
            zoom *= between(rng, 1, 2)
            place += holder.face.size * np.array([rng.normal(0, 0.8), rng.uniform(1.2, 2.5)])
        zoom = max(zoom, *((reach[:2] + reach[2:]) / holder.extent))
        place = place.clip(reach[:2] / zoom, holder.extent - reach[2:] / zoom)
    place = place.clip(1, holder.extent - 1)
    box = clip_box(
        as_box(np.r_[place - reach[:2] / zoom, place + reach[2:] / zoom]), holder.image.shape
    )
    return scale_by(cut(holder.image, box), zoom), (place - box[:2]) * zoom


def _posed(
    prop: Shot,
    centre: Floats,
    extent: Floats,
    bends: bool,
    freedom: float,
    rng: np.random.Generator,
) -> tuple[Pixels, Face]:
    """The prop tilted, turned and perhaps curved, with its face at `centre`."""
    size = prop.face.size
    x = (np.arange(extent[0], dtype=np.float32) - float(centre[0])) / size
    y = (np.arange(extent[1], dtype=np.float32)[:, np.newaxis] - float(centre[1])) / size
    roll, yaw, pitch = (freedom * rng.normal(0, (0.13, 0.06, 0.05))).tolist()
    depth = (1 + yaw * x + pitch * y).clip(0.3)
    narrow = 1 + 2 * abs(yaw)
    u, v = narrow * (x + roll * y) / depth, (y - roll * x) / depth
    if bends and rng.random() < 0.5:
        curve, stretch = rng.normal(0, 0.12), rng.uniform(0, 0.12)
        if rng.random() < 0.7:
            u, v = u + stretch * u**3, v + (curve + stretch * v) * u**2
        else:
            u, v = u + (curve + stretch * u) * v**2, v + stretch * v**3
    across, down = prop.face.centre
    # Colour runs on past the outline, so that a soft edge gets no dark fringe.
    maps = u * size + across, v * size + down
    layer = cv2.remap(prop.image, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    layer[..., 3] = cv2.remap(prop.image[..., 3], *maps, cv2.INTER_LINEAR)
    half = np.array([prop.face.width / narrow, prop.face.height]) / 2
    return cast(Pixels, layer), Face(as_box(np.r_[centre - half, centre + half]))


def _grips(cover: Floats, centre: Floats, rng: np.random.Generator) -> list[tuple[Floats, float]]:
    """Up to two points on the prop's edge, each with the direction that a hand comes from."""
    rows, columns = np.nonzero(cover[::2, ::2] > 0.5)
    points = 2.0 * np.c_[columns, rows]
    grips = []
    for side in rng.permutation([0.0, np.pi])[: rng.choice(3, p=(0.4, 0.3, 0.3))]:
        level = centre[1] + rng.uniform(-0.1, 0.8) * (points[:, 1].max(initial=0) - centre[1])
        if len(row := points[np.abs(points[:, 1] - level) < 2]):
            edge = row[np.argmax(row[:, 0] * np.cos(side))]
            grips.append((edge, side + np.cos(side) * rng.uniform(0, 0.9)))
    return grips
