"""Video containers, read with FFmpeg."""

from array import array
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, BinaryIO, NamedTuple, TypeAlias, cast

import av
import cv2
import numpy as np
from av.container import InputContainer

from facepad.media.frames import ClipLimits, Decoded, Wanted
from facepad.media.video_colour import Converter
from facepad.runtime.arrays import Floats, Pixels
from facepad.runtime.errors import InputError

VideoPacket: TypeAlias = "av.Packet[av.VideoStream]"

# Cameras write tags that are not UTF-8. PyAV 19 accepts them, and has dropped the option to.
ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__ < "19" else {}
# These containers hold their own frames. A playlist is none of them, and no protocol is allowed,
# so FFmpeg reads nothing but the bytes that it is handed.
_SEALED = {
    "format_whitelist": "mov,matroska,avi,mpegts,mpeg,flv,live_flv,asf",
    "protocol_whitelist": "none",
}
_BROADCASTS = ("mpegts", "mpeg")  # A recording of these starts and stops anywhere, even in a frame.
_UNREADABLE = (
    "not a readable picture (JPEG, PNG, WebP, HEIC, AVIF, BMP, TIFF, GIF) or video (MP4, MOV, AVI, "
    "MKV, WebM, MPEG-TS, MPEG-PS, FLV, WMV): the file is something else, or is truncated or damaged"
)
_USUAL_FRAME_SECONDS = 1 / 30
_MOST_REORDERED = 32  # Frames between a frame's place in decoding and its place in showing.


class _Survey(NamedTuple):
    """Seconds on the container's clock: when each frame starts, as stored, and when all end."""

    starts: Floats
    end: float


def decode_file(file: BinaryIO, wanted: Wanted | None, limits: ClipLimits) -> Iterator[Decoded]:
    """The frames in order. With `wanted`, only those that it picks are sure to be there."""
    with opened(file, limits) as container:
        survey = _survey(container, limits)
    with opened(file, limits) as container:
        stream = video_stream(container, limits)
        packets = container.demux(stream)
        if container.format.name in _BROADCASTS:
            yield from present((frame for packet in packets for frame in intact(packet)), stream)
            return
        if wanted and not _is_shuffled(stream):
            packets = _thinned(packets, stream, survey.starts, wanted)
        first, last = survey.starts.min(), survey.starts.max()
        for decoded in present((frame for packet in packets for frame in packet.decode()), stream):
            if decoded.time > last - first - 1e-6:  # The last frame stays until the end.
                decoded.duration = max(decoded.duration, float(survey.end - first - decoded.time))
            yield decoded


def intact(packet: VideoPacket) -> list[av.VideoFrame]:
    """A broadcast is joined between key frames and loses packets, and that is no fault."""
    with suppress(av.InvalidDataError):
        return packet.decode()
    return []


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
        self._convert = Converter(first)

    def size_of(self, frame: av.VideoFrame) -> tuple[int, int]:
        width = max(round(frame.width * self._stretch), 1)
        return (frame.height, width) if self._transposed else (width, frame.height)

    def to_rgb(self, frame: av.VideoFrame, width: int, height: int) -> Pixels:
        if self._transposed:
            width, height = height, width
        with _reading():
            rgb: Any = self._convert(frame, width, height)
        if self._transposed:
            rgb = cv2.transpose(rgb)
        for code in self._flips:
            rgb = cv2.flip(rgb, code)
        return np.ascontiguousarray(rgb)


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


def _survey(container: InputContainer, limits: ClipLimits) -> _Survey:
    """Refuse a long or truncated video before decoding it. A browser's states no duration."""
    video, is_broadcast = video_stream(container, limits), container.format.name in _BROADCASTS
    starts, stored, end, video_end, longest_gap = array("d"), 0, 0.0, 0.0, 0.0
    for packet in container.demux():
        if packet.is_corrupt and not is_broadcast:
            raise InputError("the video is truncated or damaged: it ends within a frame")
        if (stamp := packet.dts if packet.pts is None else packet.pts) is None:
            continue
        start = float(stamp * packet.time_base)
        stop = start + float((packet.duration or 0) * packet.time_base)
        stored += packet.stream_index == video.index
        if packet.stream_index == video.index and not packet.is_discard:
            starts.append(start)
            video_end = max(video_end, stop)
            longest_gap = max(longest_gap, 0 if packet.duration else start - end)
            limits.enforce(seconds=start - starts[0], frames=len(starts))
        end = max(end, stop)
    promised = 0 if is_broadcast else _promised_seconds(video, stored)
    if end + longest_gap + 0.25 < promised:
        raise InputError(f"the video is truncated: it holds {end:.1f} of {promised:.1f} seconds")
    if not starts:
        raise InputError("the video has no frames")
    if container.format.name.startswith("mov") and video.duration and video.time_base:
        # With B-frames, only the track's length shows that its last frame is held.
        stated = ((video.start_time or 0) + video.duration) * video.time_base
        video_end = max(video_end, float(stated))
    return _Survey(np.asarray(starts), video_end)


def _promised_seconds(video: av.VideoStream, stored_frames: int) -> float:
    """How long the header says that the file is, or 0 if it has all the frames that it lists."""
    name = video.container.format.name
    if name == "avi":  # Its duration is guessed from the file's size.
        return float(video.frames * (video.time_base or 0))
    if name.startswith("mov") and video.frames and stored_frames >= len(video.index_entries):
        return 0  # An edit list can make the duration differ from that of the frames.
    return (cast(InputContainer, video.container).duration or 0) / av.time_base


def _thinned(
    packets: Iterable[VideoPacket], stream: av.VideoStream, starts: Floats, wanted: Wanted
) -> Iterator[VideoPacket]:
    """Of the frames that are not wanted, decode only those that others are built from."""
    order = starts.argsort()
    shown = starts[order]
    if np.abs(order - np.arange(len(order))).max() > _MOST_REORDERED or not np.diff(shown).all():
        yield from packets  # Such times do not say when frames are shown.
        return
    needed = set(shown[wanted(shown - shown[0])].tolist())
    independent = stream.codec_context.codec.intra_only
    for packet in packets:
        spare = False
        if packet.pts is not None and not packet.is_discard:
            spare = float(packet.pts * packet.time_base) not in needed
        if not (spare and independent):
            stream.codec_context.skip_frame = "NONREF" if spare else "DEFAULT"
            yield packet
