"""FFmpeg's frames, in any colour space, to sRGB."""

import threading
from collections.abc import Callable
from functools import lru_cache
from typing import Any, cast

import av
import cv2
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc, VideoReformatter

from facepad.runtime.arrays import Pixels

_HDR_TRANSFERS = (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)  # PQ and HLG.
_SRGB: dict[str, Any] = {
    "dst_color_trc": ColorTrc.IEC61966_2_1,
    "dst_color_primaries": ColorPrimaries.BT709,
}
_SCALING: dict[str, Any] = {"interpolation": "AREA", "threads": 1}
_YCGCO = 8
_YCGCO_TO_RGB = np.array([[1, -1, 1, 0], [1, 1, 0, -128], [1, -1, -1, 256]], np.float32)


class Converter:
    """Converts the frames of the stream that starts with `first`."""

    def __init__(self, first: av.VideoFrame) -> None:
        self._reformatter = VideoReformatter()
        self._hdr_layout = _layout(first) if first.color_trc in _HDR_TRANSFERS else None

    def __call__(self, frame: av.VideoFrame, width: int, height: int) -> Pixels:
        if frame.colorspace == _YCGCO:
            return self._from_ycgco(frame, width, height)
        reformat = self._reformatter.reformat
        if self._hdr_layout and self._hdr_layout == _layout(frame):
            reformat = _hdr_reformat(self._hdr_layout, width, height)
        return cast(Pixels, reformat(frame, width, height, "rgb24", **_SCALING).to_ndarray())

    def _from_ycgco(self, frame: av.VideoFrame, width: int, height: int) -> Pixels:
        """FFmpeg has no matrix for it, so it only scales the planes, under another one's name."""
        frame.colorspace = Colorspace.ITU709
        try:
            scaled = self._reformatter.reformat(
                frame, width, height, "yuv444p", dst_color_range=ColorRange.JPEG, **_SCALING
            )
        finally:
            frame.colorspace = _YCGCO
        return cast(Pixels, cv2.transform(np.dstack(list(scaled.to_ndarray())), _YCGCO_TO_RGB))


def hdr_picture_to_srgb(rgb: Pixels, transfer: int, primaries: int) -> Pixels:
    """Map a still as a video's frame is mapped. The numbers are those of ITU-T H.273."""
    frame = av.VideoFrame.from_ndarray(rgb, "rgb24")
    frame.color_trc, frame.color_primaries = transfer, primaries
    return Converter(frame)(frame, frame.width, frame.height)


def forget_hdr_tables() -> None:
    """Free what is kept for mapping HDR, which for a large picture is hundreds of megabytes."""
    _hdr_reformat.cache_clear()


def _layout(frame: av.VideoFrame) -> tuple[object, ...]:
    return frame.width, frame.height, frame.format.name, frame.color_trc, frame.color_primaries


@lru_cache(maxsize=4)
def _hdr_reformat(*sizes: object) -> Callable[..., av.VideoFrame]:
    """Phones record HDR by default, which looks grey unless it is mapped to sRGB.

    FFmpeg takes seconds to build the table for each layout and size, so clips share it.
    """
    reformatter, lock = VideoReformatter(), threading.Lock()

    def reformat(*arguments: Any, **options: Any) -> av.VideoFrame:
        with lock:
            return reformatter.reformat(*arguments, **options | _SRGB)

    return reformat
