"""An upload as the model saw it, for a browser that cannot show the file or shows it otherwise."""

from dataclasses import dataclass

import numpy as np
import simplejpeg

from facepad.media.pictures import load_picture
from facepad.media.resize import shrink_to
from facepad.media.video import ClipLimits, decode_clip, to_frame
from facepad.model.results import ClipResult, FrameResult
from facepad.runtime.arrays import Pixels
from facepad.runtime.watching import WatchedBytes

_LONG_SIDE, _QUALITY = 960, 85


@dataclass(frozen=True)
class Preview:
    """`width` and `height` are those in which boxes are given, which `jpeg` may be less than."""

    jpeg: bytes
    width: int
    height: int
    time: float | None = None


def picture_preview(content: bytes, enough: int | None) -> Preview:
    picture = load_picture(WatchedBytes(content), enough=enough)
    height, width = (side * picture.reduction for side in picture.rgb.shape[:2])
    return Preview(_jpeg(picture.rgb), width, height)


def clip_preview(content: bytes, result: ClipResult, limits: ClipLimits) -> Preview:
    """The first frame that shows the verdict."""

    def merit(frame: FrameResult) -> tuple[bool, bool]:
        return frame.verdict == result.verdict, bool(frame.faces)

    time = max(result.timeline, key=merit).time
    frames = decode_clip(content, lambda times: np.abs(times - time).argmin(keepdims=True), limits)
    for decoded in frames:
        if decoded.time >= time - 0.001:  # The timeline's times are rounded.
            break
    return Preview(_jpeg(to_frame(decoded, _LONG_SIDE).rgb), *decoded.size, time)


def _jpeg(rgb: Pixels) -> bytes:
    small = np.ascontiguousarray(shrink_to(rgb, _LONG_SIDE))
    return bytes(simplejpeg.encode_jpeg(small, _QUALITY))
