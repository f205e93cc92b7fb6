"""Video containers, read with FFmpeg."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, BinaryIO, TypeAlias, cast

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.reformatter import ColorPrimaries, ColorTrc, VideoReformatter

from facepad.media.video import ClipLimits, Decoded
from facepad.runtime.arrays import Pixels
from facepad.runtime.errors import InputError

VideoPacket: TypeAlias = "av.Packet[av.VideoStream]"

# These containers hold their own frames. A playlist is none of them, and no protocol is allowed,
# so FFmpeg reads nothing but the bytes that it is handed.
# Cameras write tags that are not UTF-8. PyAV 19 accepts them, and has dropped the option to.
ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__ < "19" else {}
_SEALED = {"format_whitelist": "mov,matroska,avi", "protocol_whitelist": "none"}
_UNREADABLE = (
    "not a readable picture (JPEG, PNG, WebP, HEIC, AVIF, BMP, TIFF, GIF) or video "
    "(MP4, MOV, AVI, MKV, WebM): the file is something else, or is truncated or damaged"
)
_USUAL_FRAME_SECONDS = 1 / 30
_HDR_TRANSFERS = (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)  # PQ and HLG.
_SRGB: dict[str, Any] = {
    "dst_color_trc": ColorTrc.IEC61966_2_1,
    "dst_color_primaries": ColorPrimaries.BT709,
}


def decode_file(
    file: BinaryIO, slot_of: Callable[[float], int] | None, limits: ClipLimits
) -> Iterator[Decoded]:
    """The frames in order. With `slot_of`, only one in each slot of time is sure to be there."""
    with opened(file, limits) as container:
        _survey(container, limits)
    with opened(file, limits) as container:
        stream = video_stream(container, limits)
        packets = container.demux(stream)
        if slot_of and not _is_shuffled(stream):
            packets = _thinned(packets, stream, slot_of)
        yield from present((frame for packet in packets for frame in packet.decode()), stream)


def video_stream(container: InputContainer, limits: ClipLimits) -> av.VideoStream:
    """The stream that a player would show, set to refuse oversized frames."""
    stream = cast(av.VideoStream | None, container.streams.best("video"))
    if stream is None or stream.disposition & av.stream.Disposition.attached_pic:
        raise InputError("the video has no frames")
    if stream.codec_context is None:
        raise InputError("the video's codec cannot be decoded; convert it to H.264")
    limits.enforce(pixels=stream.codec_context.width * stream.codec_context.height)
    stream.codec_context.options = {**_decoder_options(limits)}
    stream.codec_context.thread_count = 1  # Callers spread files over cores.
    return stream


def present(frames: Iterable[av.VideoFrame], stream: av.VideoStream) -> Iterator[Decoded]:
    """Give each frame its upright size, and a time that starts at 0 and always rises."""
    step = 1 / float(stream.guessed_rate) if stream.guessed_rate else _USUAL_FRAME_SECONDS
    display, origin, time = None, 0.0, -step
    shuffled = _is_shuffled(stream)
    for frame in frames:
        if shuffled:
            frame.pts = frame.dts
        if display is None:
            display, origin = _Display(frame, stream), frame.time or 0.0
        stamped = (frame.time or 0.0) - origin
        time = stamped if stamped > time else time + step
        duration = float(frame.duration * (frame.time_base or 0))
        yield _VideoFrame(time, duration, display.size_of(frame), frame, display)


def _is_shuffled(stream: av.VideoStream) -> bool:
    """AVI stamps frames in the order of decoding, which B-frames make differ from showing."""
    return stream.container.format.name == "avi" and stream.codec_context.has_b_frames


class _Display:
    """How a stream's frames are stretched and turned for showing."""

    def __init__(self, first: av.VideoFrame, stream: av.VideoStream) -> None:
        matrix = first.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5] if matrix else (1, 0, 0, 0, 1)
        self._transposed = abs(int(b)) > abs(int(a))
        across, down = (c, b) if self._transposed else (a, d)
        self._flips = [code for code, sign in ((1, across), (0, down)) if sign < 0]
        self._stretch = min(max(float(stream.sample_aspect_ratio or 1), 0.25), 4)
        self._reformatter = VideoReformatter()
        self._hdr_layout = _layout(first) if first.color_trc in _HDR_TRANSFERS else None

    def size_of(self, frame: av.VideoFrame) -> tuple[int, int]:
        width = max(round(frame.width * self._stretch), 1)
        return (frame.height, width) if self._transposed else (width, frame.height)

    def to_rgb(self, frame: av.VideoFrame, width: int, height: int) -> Pixels:
        if self._transposed:
            width, height = height, width
        reformat = self._reformatter.reformat
        if self._hdr_layout and self._hdr_layout == _layout(frame):
            reformat = _hdr_reformat(self._hdr_layout, width, height)
        with _reading():
            converted = reformat(frame, width, height, "rgb24", interpolation="AREA", threads=1)
        rgb: Any = converted.to_ndarray()
        if self._transposed:
            rgb = cv2.transpose(rgb)
        for code in self._flips:
            rgb = cv2.flip(rgb, code)
        return np.ascontiguousarray(rgb)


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


@dataclass
class _VideoFrame:
    time: float
    duration: float
    size: tuple[int, int]
    frame: av.VideoFrame
    display: _Display

    def to_rgb(self, width: int, height: int) -> Pixels:
        return self.display.to_rgb(self.frame, width, height)


def _decoder_options(limits: ClipLimits) -> dict[str, str]:
    # A frame can be larger than the header says. Decoders count their padding against this.
    return {"max_pixels": str(limits.frame_pixels + limits.frame_pixels // 4)}


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except av.FFmpegError as error:
        raise InputError(f"the video is truncated or damaged: {error.strerror}") from error


@contextmanager
def opened(file: BinaryIO, limits: ClipLimits, **decoding: str) -> Iterator[InputContainer]:
    """Opening decodes a few frames of each stream, with any further `decoding` options."""
    file.seek(0)
    try:
        container = av.open(
            file,
            "r",
            options=_decoder_options(limits) | decoding,
            container_options=_SEALED,
            **ANY_TAGS,
        )
    except (av.FFmpegError, OSError, ValueError) as error:
        raise InputError(_UNREADABLE) from error
    with container, _reading():
        yield container


def _survey(container: InputContainer, limits: ClipLimits) -> None:
    """Refuse a long or truncated video before decoding it. A browser's states no duration."""
    video = video_stream(container, limits)
    frames, first, end, longest_gap = 0, None, 0.0, 0.0
    for packet in container.demux():
        if packet.is_corrupt:
            raise InputError("the video is truncated or damaged: it ends within a frame")
        if (stamp := packet.dts if packet.pts is None else packet.pts) is None:
            continue
        start = float(stamp * packet.time_base)
        if packet.stream_index == video.index and not packet.is_discard:
            frames, first = frames + 1, start if first is None else first
            longest_gap = max(longest_gap, 0 if packet.duration else start - end)
            limits.enforce(seconds=start - first, frames=frames)
        end = max(end, start + float((packet.duration or 0) * packet.time_base))
    if container.format.name == "avi":  # Its duration is guessed from the file's size.
        promised = float(video.frames * (video.time_base or 0))
    else:
        promised = (container.duration or 0) / av.time_base
    if end + longest_gap + 0.25 < promised:
        raise InputError(f"the video is truncated: it holds {end:.1f} of {promised:.1f} seconds")


def _thinned(
    packets: Iterable[VideoPacket],
    stream: av.VideoStream,
    slot_of: Callable[[float], int],
) -> Iterator[VideoPacket]:
    """Once a slot of time has a frame, decode only those that later frames are built from."""
    filled: deque[int] = deque(maxlen=8)
    stamps: deque[int] = deque(maxlen=8)
    origin, independent = None, stream.codec_context.codec.intra_only
    for packet in packets:
        spare = False
        if packet.pts is not None and not packet.is_discard:
            origin = packet.pts if origin is None else origin
            slot = slot_of(float((packet.pts - origin) * packet.time_base))
            spare = slot in filled and packet.pts not in stamps
            if not spare:
                filled.append(slot)
                stamps.append(packet.pts)
        if not (spare and independent):
            stream.codec_context.skip_frame = "NONREF" if spare else "DEFAULT"
            yield packet
