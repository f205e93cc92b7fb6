"""The newest frame of a camera, a stream address or a file that plays in real time."""

import errno
import math
import re
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from typing import cast

import av
import cv2

from facepad.media import tls
from facepad.media.frames import CLIP_LIMITS, Decoded, RgbFrame
from facepad.media.video import Frame, decode_frames, to_frame
from facepad.media.video_files import ANY_TAGS, VideoPacket, intact, present, video_stream
from facepad.runtime.arrays import Pixels
from facepad.runtime.errors import InputError

_SCHEMES = ("http", "https", "rtmp", "rtmps", "rtsp", "rtsps", "tcp", "udp")
# Without `file`, a remote playlist cannot name anything on this machine.
_PROTOCOLS = ",".join((*_SCHEMES, "crypto", "rtp", "tls"))
_ENCRYPTED = ("https", "rtmps", "rtsps")
_TIMEOUT = 10.0
_FILE_FRAMES_PER_SECOND = 15

# PyAV warns of the TLS options on a plain stream, which needs them if it is redirected.
warnings.filterwarnings("ignore", "The demuxer did not use these options", module=__name__)

_Frames = Generator[Decoded, None, None]


def live_frames(source: str, enough: int | None = None) -> Iterator[Frame]:
    """Frames as they come. Those that arrive while the caller is busy are dropped.

    `source` is a camera's number or device, an address such as rtsp://..., or a file.
    """
    if re.fullmatch(r"[0-9]{1,4}|/dev/(video[0-9]+|v4l/.+)", source):
        frames = _timed(_shots(_open_camera(source), source))
    elif "://" in source:
        frames = _network(source)
    else:
        frames = _paced(decode_frames(source, _FILE_FRAMES_PER_SECOND))
    with closing(_Newest(frames)) as newest:
        while (decoded := newest.take()) is not None:
            yield to_frame(decoded, enough=enough)


class _Newest:
    """Reads on its own thread, and keeps only the last frame."""

    def __init__(self, frames: _Frames) -> None:
        self._changed = threading.Condition()
        self._frame: Decoded | None = None
        self._error: Exception | None = None
        self._ended = False
        self._reader = threading.Thread(target=self._read, args=(frames,), daemon=True)
        self._reader.start()

    def take(self) -> Decoded | None:
        """Wait for a frame that has not been taken; None after the last."""
        with self._changed:
            self._changed.wait_for(lambda: self._frame is not None or self._ended)
            frame, self._frame = self._frame, None
        if frame is None and self._error:
            raise self._error
        return frame

    def close(self) -> None:
        self._ended = True
        self._reader.join(timeout=1)

    def _read(self, frames: _Frames) -> None:
        try:
            with closing(frames):
                for frame in frames:
                    if self._ended:
                        break
                    with self._changed:
                        self._frame = frame
                        self._changed.notify()
        except Exception as error:
            self._error = error
        finally:
            with self._changed:
                self._ended = True
                self._changed.notify()


def _paced(frames: Iterable[Decoded]) -> _Frames:
    """Hold each frame back until its time, or most of a recording would be dropped."""
    started = None
    for frame in frames:
        started = started or time.monotonic()
        early = started + frame.time - time.monotonic()
        started -= max(early - 1, 0)  # A gap in the recording is cut to a second.
        time.sleep(min(max(early, 0), 1))
        yield frame


def _timed(frames: Iterable[Decoded]) -> _Frames:
    """Time frames by their arrival. A Motion JPEG stream claims 25 a second whatever it sends."""
    started = None
    for frame in frames:
        started = started or time.monotonic()
        frame.time = time.monotonic() - started
        yield frame


def _open_camera(name: str) -> cv2.VideoCapture:
    """Call this on the caller's thread: macOS asks for permission only from the main one."""
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    camera = cv2.VideoCapture(int(name)) if name.isdigit() else cv2.VideoCapture(name)
    if not camera.isOpened():
        raise InputError(
            f"cannot open camera {name}: check that it is connected, that this program may "
            "use it, and that no other program is using it"
        )
    return camera


def _shots(camera: cv2.VideoCapture, name: str) -> _Frames:
    try:
        while (shot := camera.read())[0]:
            rgb = cast(Pixels, cv2.cvtColor(shot[1], cv2.COLOR_BGR2RGB))
            yield RgbFrame(0, 0, rgb)
        raise InputError(f"camera {name} stopped sending frames")
    finally:
        camera.release()


def _network(address: str) -> _Frames:
    """No message repeats the address, which often holds a password."""
    if address.partition("://")[0] not in _SCHEMES:
        raise InputError(f"a stream's address starts with one of: {', '.join(_SCHEMES)}")
    options = {"protocol_whitelist": _PROTOCOLS, "analyzeduration": "500000"}
    if address.startswith("rtsp"):
        options["rtsp_flags"] = "prefer_tcp"
    try:
        with av.open(
            address, "r", timeout=_TIMEOUT, **tls.verifying(address, options, _TIMEOUT), **ANY_TAGS
        ) as container:
            stream = video_stream(container, CLIP_LIMITS)
            is_recording = container.duration or container.format.name == "hls"
            packets = container.demux(stream)
            wanted = packets if is_recording else caught_up(packets)
            frames = present((frame for packet in wanted for frame in intact(packet)), stream)
            yield from _paced(frames) if is_recording else _timed(frames)
    except av.FFmpegError as error:
        cause = "no answer" if isinstance(error, av.ExitError) else error.strerror
        if address.startswith(_ENCRYPTED) and error.errno == errno.EIO:  # FFmpeg says no more.
            cause = f"{cause}; {tls.ADVICE}"
        raise InputError(f"cannot read the stream: {cause}") from None
    except OSError as error:  # A playlist's segment broke off.
        raise InputError(f"cannot read the stream: {error}") from None


def caught_up(
    packets: Iterable[VideoPacket], clock: Callable[[], float] = time.monotonic
) -> Iterator[VideoPacket]:
    """Pass over everything up to the next key frame whenever decoding falls a second behind."""
    least_delay, behind, now = math.inf, False, 0.0
    for packet in packets:
        if packet.dts is not None:
            before, now = now, clock()
            delay = now - float(packet.dts * packet.time_base)
            # Waiting for a packet while decoding none shows that the delay is the sender's.
            least_delay = delay if behind and now - before > 0.02 else min(least_delay, delay)
            behind = not packet.is_keyframe and (behind or delay > least_delay + 1)
        if not behind:
            yield packet
