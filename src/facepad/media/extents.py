"""How large a PNG or GIF is, read without Pillow, which may fill a canvas as it opens one."""

import struct
from contextlib import suppress
from typing import NamedTuple

from facepad.runtime.errors import InputError
from facepad.runtime.watching import checkpoint

_GIF_FRAME, _GIF_EXTENSION, _GIF_END, _GIF_COMMENT = b",!;\xfe"


class Extent(NamedTuple):
    pixels: int
    """Of the largest frame."""
    frames: int
    is_transparent: bool
    has_profile: bool


def picture_extent(content: bytes) -> Extent | None:
    """None for any other format. A file that is cut short is measured as far as it goes."""
    if content.startswith(b"\x89PNG\r\n\x1a\n"):
        return _png(content)
    return _gif(content) if content.startswith((b"GIF87a", b"GIF89a")) else None


def _png(content: bytes) -> Extent:
    pixels, promised, is_transparent, has_profile, at = 0, 0, False, False, 8
    has_cover = None
    with suppress(struct.error):
        while True:
            checkpoint()
            length, kind = struct.unpack_from(">I4s", content, at)
            if kind == b"IHDR":
                width, height, _, colour_type = struct.unpack_from(">2I2B", content, at + 8)
                pixels = max(pixels, width * height)
                is_transparent |= colour_type >= 4
            elif kind == b"acTL":
                promised = max(promised, *struct.unpack_from(">I", content, at + 8))
            elif kind in (b"IDAT", b"fcTL") and has_cover is None:
                has_cover = kind == b"IDAT"  # A picture for readers of stills, before the frames.
            elif kind == b"IEND":
                break
            is_transparent |= kind == b"tRNS"
            has_profile |= kind == b"iCCP"
            at += length + 12
    return Extent(pixels, max(promised + bool(has_cover), 1), is_transparent, has_profile)


def _gif(content: bytes) -> Extent:
    width = height = frames = 0
    with suppress(struct.error, IndexError):
        width, height, flags = struct.unpack_from("<2HB", content, 6)
        at = 13 + _palette_bytes(flags)
        while (kind := content[at]) != _GIF_END:
            checkpoint()
            at += 1
            if kind == _GIF_FRAME:  # One that reaches past the canvas enlarges it.
                left, top, across, down, flags = struct.unpack_from("<4HB", content, at)
                width, height = max(width, left + across), max(height, top + down)
                frames += 1
                at = _past_blocks(content, at + 10 + _palette_bytes(flags))
            elif kind == _GIF_EXTENSION:
                is_loop = content.startswith(b"NETSCAPE2.0", at + 2)
                least = 0 if content[at] == _GIF_COMMENT else 1 + is_loop
                at = _past_blocks(content, at + 1, least)
    return Extent(width * height, max(frames, 1), True, False)


def _palette_bytes(flags: int) -> int:
    return 6 << (flags & 7) if flags & 128 else 0


def _past_blocks(content: bytes, at: int, least: int = 0) -> int:
    while size := content[at]:
        checkpoint()
        at, least = at + size + 1, least - 1
    if least > 0:  # Pillow would read on, and so see other frames than were measured.
        raise InputError("the GIF picture is truncated or damaged")
    return at + 1
