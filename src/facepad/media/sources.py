"""A caller's batch of pictures, made safe to hand to other threads."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

import numpy as np
from PIL import Image

from facepad.media.pictures import PictureSource
from facepad.runtime.errors import InputError

T = TypeVar("T")


def checked_batch(sources: Iterable[PictureSource]) -> Iterable[PictureSource]:
    """Refuse one picture in the place of many, whose rows or lines would pass for pictures."""
    is_one = isinstance(sources, str | bytes | bytearray | memoryview | os.PathLike | Image.Image)
    if isinstance(sources, np.ndarray):
        is_one = sources.dtype.kind in "biuf" and sources.ndim < 4
    if is_one or hasattr(sources, "read"):
        raise InputError(
            "check_many takes a list of pictures, or an (N, H, W, 3) array; pass a single one to "
            "check"
        )
    return sources


def detached(
    sources: Iterable[PictureSource], use_now: Callable[[PictureSource], T]
) -> Iterator[PictureSource | T]:
    """Each source in a form that stays as it is while a generator refills its buffer.

    An open file or PIL image cannot be copied without reading it, so it goes to `use_now`.
    """
    for source in sources:
        if isinstance(sources, Sequence) or isinstance(source, str | bytes | os.PathLike):
            yield source
        elif isinstance(source, np.ndarray):
            yield source.copy()
        elif isinstance(source, bytearray | memoryview):
            yield bytes(source)
        else:
            yield use_now(source)
