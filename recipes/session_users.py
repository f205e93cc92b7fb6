"""Simulated people, recordings and stills for `sessions.py`. Each picture is judged only once."""

import math
import random
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Self, cast

import cv2
import numpy as np

from facepad import FaceResult, Model, SessionState
from facepad.faces.face import Face
from facepad.faces.observation import observe
from facepad.media.pictures import Picture
from facepad.media.video import sample_frames
from facepad.runtime.arrays import Pixels

_EDGE = cv2.BORDER_REPLICATE
Shot = tuple[Pixels, list[FaceResult]]
Player = Callable[[SessionState, float], Shot]
"""What the camera sees at a time, given the session's last state."""


@dataclass
class Reel:
    """Pictures in order, with the faces of each on demand."""

    frames: list[Pixels]
    rate: float
    faces: Callable[[int], list[FaceResult]]
    yaws: np.ndarray

    @classmethod
    def of_clip(cls, path: Path, model: Model) -> Self:
        decoded = list(sample_frames(path, None))
        frames = [frame.rgb for frame in decoded]
        rate = (len(frames) - 1) / decoded[-1].time
        judge = cache(lambda at: model.judge(Picture(frames[at])))
        return cls(frames, rate, judge, _yaws([_as_if_live(model, rgb) for rgb in frames]))

    @classmethod
    def of_still(cls, rgb: Pixels, model: Model, warp: Callable[..., Pixels]) -> Self:
        """A still swung from side to side in two seconds, with every face taken for live."""
        face = Face(_as_if_live(model, rgb)[0].box_xyxy)
        frames = [warp(rgb, face, angle) for angle in np.radians(np.linspace(-60, 60, 41))]
        faces = [_as_if_live(model, frame) for frame in frames]
        return cls(frames, 20, faces.__getitem__, _yaws(faces))

    def shot(self, at: int) -> Shot:
        return self.frames[at], self.faces(at)

    @cached_property
    def swing(self) -> tuple[int, int, int]:
        """The frames that face left, forward and right, in one movement from side to side."""
        sides = [
            np.nonzero(sign * self.yaws >= 0.9 * (sign * self.yaws).max())[0] for sign in (1, -1)
        ]
        left, right = min(
            ((a, b) for a in sides[0] for b in sides[1]), key=lambda p: abs(p[0] - p[1])
        )
        between = np.arange(min(left, right), max(left, right) + 1)
        return int(left), int(between[np.abs(self.yaws[between]).argmin()]), int(right)

    def trimmed(self) -> Self:
        """Only the swing, to save memory."""
        return self._part(range(min(self.swing) - 2, max(self.swing) + 3), self.rate)

    def thinned(self, every: int) -> Self:
        return self._part(range(0, len(self.frames), every), self.rate / every)

    def _part(self, kept: range, rate: float) -> Self:
        frames = [self.frames[at] for at in kept]
        return type(self)(frames, rate, [*map(self.faces, kept)].__getitem__, self.yaws[kept])

    def centred(self) -> Self:
        """The same with the face at one place and size, so that a cut moves no box."""
        face = Face(self.faces(self.swing[1])[0].box_xyxy)
        zoom = 110 / face.size
        shift = np.array([120, 150]) - zoom * np.array(face.centre)
        matrix = np.column_stack([zoom * np.eye(2), shift])

        def moved(one: FaceResult) -> FaceResult:
            box = (zoom * np.reshape(one.box_xyxy, (2, 2)) + shift).clip(0, (240, 320))
            return replace(one, box_xyxy=tuple(box.round().astype(int).ravel().tolist()))

        frames = [_warped(rgb, matrix, (240, 320)) for rgb in self.frames]
        return replace(self, frames=frames, faces=cache(lambda at: [*map(moved, self.faces(at))]))


class User:
    """Plays a reel forwards or backwards toward each prompt, and wavers by a frame when there.

    Each prompt is acted on after a log-normal delay with a median of `delay` seconds. The head
    then takes 0.2 s to reach its speed, which is 70% to 110% of the speed in the clip.
    """

    def __init__(self, reel: Reel, chance: random.Random, delay: float = 0.5) -> None:
        self._reel, self._chance = reel, chance
        self._delay = delay * chance.lognormvariate(0, 0.15)
        self._speed = reel.rate * chance.uniform(0.7, 1.1)
        self._goals = dict(
            zip(("turn_left", "face_forward", "turn_right"), reel.swing, strict=True)
        )
        self._at = float(self._goals["face_forward"])
        self._seen = self._aim = "face_forward"
        self._coming: deque[tuple[float, str]] = deque()
        self._time = self._set_off = 0.0

    def __call__(self, state: SessionState, time: float) -> Shot:
        if state.prompt and state.prompt != self._seen:
            self._seen, delay = state.prompt, self._delay * self._chance.lognormvariate(0, 0.25)
            self._coming.append((self._time + delay, state.prompt))
        while self._time < time:
            self._time += (tick := min(0.02, time - self._time + 1e-9))
            if self._coming and self._coming[0][0] <= self._time:
                self._set_off, self._aim = self._coming.popleft()
            reach = tick * self._speed * min((self._time - self._set_off) / 0.2, 1)
            self._at += min(max(self._goals[self._aim] - self._at, -reach), reach)
        at = round(self._at + 1.2 * math.sin(7 * time))
        return self._reel.shot(min(max(at, 0), len(self._reel.frames) - 1))


def to_and_fro(reel: Reel, period: float, pause: float, start: float) -> Iterator[float]:
    """Yaws at 10 a second. The head rests for `pause` of the time, at both sides and between."""
    left, forward, right = reel.swing
    rest, move = pause / 4, (1 - pause) / 4
    times = np.cumsum([0, *[rest, move] * 4])
    places = [forward, forward, left, left, forward, forward, right, right, forward]
    at = np.interp((np.arange(600) / 10 / period + start) % 1, times, places)
    return map(float, reel.yaws[at.round().astype(int)])


def moved(rgb: Pixels, face: Face, angle: float) -> Pixels:
    """Slid sideways and rolled."""
    matrix = cv2.getRotationMatrix2D(face.centre, -math.degrees(angle) / 2, 1)
    matrix[0, 2] += 0.4 * angle * face.size
    return _warped(rgb, matrix, rgb.shape[1::-1])


def tilted(rgb: Pixels, face: Face, angle: float) -> Pixels:
    return _on_a_roll(rgb, face, angle, 1000)


def bent(rgb: Pixels, face: Face, angle: float) -> Pixels:
    return _on_a_roll(rgb, face, angle, 1.2)


def rolled(rgb: Pixels, face: Face, angle: float) -> Pixels:
    """Curled so tightly that the face alone wraps a quarter of the way round."""
    return _on_a_roll(rgb, face, angle, 2 / math.pi)


def _on_a_roll(rgb: Pixels, face: Face, angle: float, radius: float) -> Pixels:
    """The picture on an upright cylinder, turned, from four face widths away."""
    (x, y), radius, distance = face.centre, radius * face.width, 4 * face.width
    along = np.arange(rgb.shape[1]) - x
    along = along[np.abs(along / radius + angle) < 1.35]  # The rest faces away.
    across, depth = radius * np.sin(along / radius), radius * (1 - np.cos(along / radius))
    cos, sin = math.cos(angle), math.sin(angle)
    zoom = distance / (distance + depth * cos + across * sin)
    seen = np.maximum.accumulate((across * cos - depth * sin) * zoom)
    columns, rows = np.meshgrid(np.arange(rgb.shape[1]) - x, np.arange(rgb.shape[0]) - y)
    source = np.interp(columns, seen, along) + x, rows / np.interp(columns, seen, zoom) + y
    places = np.dstack(source).astype(np.float32)
    return cast(Pixels, cv2.remap(rgb, places, None, cv2.INTER_LINEAR, borderMode=_EDGE))


def _warped(rgb: Pixels, matrix: np.ndarray, size: tuple[int, ...]) -> Pixels:
    return cast(Pixels, cv2.warpAffine(rgb, matrix, size, borderMode=_EDGE))


def _as_if_live(model: Model, rgb: Pixels) -> list[FaceResult]:
    seen = observe(Picture(rgb), model.locator, most=1)
    return [
        FaceResult(
            one.box_xyxy, "bona_fide", 1.0, (), np.asarray(one.landmarks_xy).tolist(), one.yaw, 1.0
        )
        for one in seen
    ]


def _yaws(faces: list[list[FaceResult]]) -> np.ndarray:
    return np.array([found[0].yaw or 0 if found else 0 for found in faces])
