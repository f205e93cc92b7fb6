"""How large a video is, found without decoding a frame."""

import math
from typing import BinaryIO, NamedTuple

import av

from facepad.media.frames import ClipLimits
from facepad.media.video_files import opened, video_stream

_MOST_BITS = 64  # For each pixel, where the format is not known.


class VideoExtent(NamedTuple):
    pixels: int
    """Of one frame."""
    frames: int
    frame_bytes: int
    """Of one decoded frame of every video stream, since opening the file decodes them all."""


def video_extent(file: BinaryIO, limits: ClipLimits) -> VideoExtent:
    """Refuses a video that is past `limits`."""
    # H.264 tells its pixel format only if it tries to make a frame, which this option stops.
    with opened(file, limits, max_pixels="1") as container:
        formats = {s.index: _format(s) for s in container.streams.video if s.codec_context}
    with opened(file, limits, skip_frame="all") as container:
        video, frame_bytes, frames, first = video_stream(container, limits), 0, 0, math.inf
        for stream in container.streams.video:
            if stream.codec_context and not stream.disposition & av.stream.Disposition.attached_pic:
                found = _format(stream) or formats.get(stream.index)
                bits = found.padded_bits_per_pixel if found else _MOST_BITS
                frame_bytes += _pixels(stream, limits) * bits // 8
        for packet in container.demux(video):
            frames += bool(packet.size)
            seconds = 0.0
            if packet.pts is not None and not packet.is_discard:
                first = min(first, start := float(packet.pts * packet.time_base))
                seconds = start - first
            limits.enforce(seconds=seconds, frames=frames)
        return VideoExtent(_pixels(video, limits), frames, frame_bytes)


def _format(stream: av.VideoStream) -> av.VideoFormat | None:
    return stream.codec_context.format


def _pixels(stream: av.VideoStream, limits: ClipLimits) -> int:
    return stream.codec_context.width * stream.codec_context.height or limits.frame_pixels
