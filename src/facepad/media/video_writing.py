"""Frames to an MP4 file that any player shows."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av
from av.video.reformatter import Colorspace, VideoReformatter

from facepad.media.video import Frame
from facepad.runtime.files import USUAL, atomic_path

_TICKS_PER_SECOND = 1000


def write_video(path: Path, frames: Iterable[Frame], mode: int = USUAL) -> None:
    """Write H.264 at the first frame's size, keeping each frame's time."""
    # FFmpeg opens the file itself. PyAV prints the errors of a Python file as tracebacks.
    with atomic_path(path, mode) as partial, av.open(f"file:{partial}", "w", "mp4") as container:
        stream = container.add_stream("h264", options={"preset": "superfast", "crf": "21"})
        assert isinstance(stream, av.VideoStream)
        codec = stream.codec_context
        codec.time_base = tick = Fraction(1, _TICKS_PER_SECOND)
        codec.colorspace = 6  # BT.601, which the conversion below uses.
        reformatter, stamp = VideoReformatter(), -1
        for frame in frames:
            if stamp < 0:  # H.264 needs even sides.
                codec.height, codec.width = (side + side % 2 for side in frame.rgb.shape[:2])
            rgb = av.VideoFrame.from_ndarray(frame.rgb)
            picture = reformatter.reformat(
                rgb,
                codec.width,
                codec.height,
                "yuv420p",
                dst_colorspace=Colorspace.ITU601,
                threads=1,
            )
            stamp = max(round(frame.time * _TICKS_PER_SECOND), stamp + 1)
            picture.pts, picture.time_base = stamp, tick
            container.mux(stream.encode(picture))
        container.mux(stream.encode(None))
