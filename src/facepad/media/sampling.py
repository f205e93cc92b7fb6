"""The frames of a clip to judge: what is on screen at one unforeseen instant of each step."""

import hashlib
import random
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import count, takewhile
from typing import BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from facepad.media.frames import ClipLimits, Decoded, RgbFrame
from facepad.media.pictures import File, decode, open_file
from facepad.media.video import decode_clip
from facepad.runtime.arrays import Floats

_MARGIN = 0.01  # Of a step. Containers round times, so no instant lies at a step's very edge.


class Shown(NamedTuple):
    frame: Decoded
    steps: int
    """How many steps of time it stands for."""
    is_cover: bool = False
    """It is an animated picture's first frame, which is all that a reader of stills sees."""


def shown_frames(source: File | Image.Image, step: float, limits: ClipLimits) -> Iterator[Shown]:
    """The first frame, then the one on screen at a random instant of each `step` of seconds.

    So a frame is as likely to be picked as it is long, and no rhythm stays between the instants.
    They are seeded by the content: one file always gives the same frames.
    """
    if isinstance(source, Image.Image):
        yield from _pick(source, hashlib.sha256(decode(source).rgb.tobytes()).digest, step, limits)
        return
    with open_file(source) as file:
        yield from _pick(file, cache(partial(_digest, file)), step, limits)


def _digest(file: BinaryIO) -> bytes:
    """Of the whole file. It is asked for late, so that a large non-video is refused unread."""
    place, digest = file.tell(), hashlib.sha256()
    file.seek(0)
    while piece := file.read(2**20):
        digest.update(piece)
    file.seek(place)
    return digest.digest()


def _pick(
    source: File | Image.Image, seed: Callable[[], bytes], step: float, limits: ClipLimits
) -> Iterator[Shown]:
    instants = _instants(seed, step)
    frames = decode_clip(source, partial(_on_screen, seed, step), limits)
    held, upcoming, served = next(frames), next(instants), 0
    is_cover = isinstance(held, RgbFrame)
    for frame in frames:
        steps = 0
        while upcoming < frame.time:
            steps, upcoming = steps + 1, next(instants)
        if steps:
            yield Shown(held, steps, is_cover and not served)
        held, served = frame, served + steps
    end = min(held.time + held.duration, limits.seconds)
    if (steps := max(int(end / step + 1 - _MARGIN), int(held.time / step) + 1) - served) > 0:
        yield Shown(held, steps, is_cover and not served)


def _instants(seed: Callable[[], bytes], step: float) -> Iterator[float]:
    chance = random.Random(seed())
    yield 0.0
    for index in count(1):
        yield (index + chance.uniform(_MARGIN, 1 - _MARGIN)) * step


def _on_screen(seed: Callable[[], bytes], step: float, times: Floats) -> NDArray[np.intp]:
    instants = takewhile(lambda instant: instant < times[-1], _instants(seed, step))
    return np.searchsorted(times, [*instants, times[-1]], "right") - 1
