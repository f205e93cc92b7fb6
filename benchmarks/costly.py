"""Small uploads that cost far more than their size, some within the service's limits."""

import io
import struct

import av
import cv2
import numpy as np
from PIL import Image

_4K = (4096, 2304)


def costly_files(portrait_bgr: np.ndarray) -> dict[str, bytes]:
    crowd = np.tile(portrait_bgr[60:340, 220:500], (4, 4, 1))
    return {
        "GIF of 2,500 4K frames": _gif(2500),
        "GIF of 100 4K frames": _gif(100),
        "64 MP transparent PNG": _blank("PNG", "RGBA", (8000, 8000), compress_level=1),
        "20 MP transparent PNG": _blank("PNG", "RGBA", (5000, 4000), compress_level=1),
        "20 MP WebP": _blank("WEBP", "RGB", (5000, 4000), lossless=True, method=0),
        "256 MP progressive JPEG": _progressive_jpeg(16000),
        "100 MP progressive JPEG": _progressive_jpeg(10000),
        "4K H.264 with 16 references": _clip(),
        "crowd of 16": cv2.imencode(".jpg", crowd)[1].tobytes(),
    }


def _blank(kind: str, mode: str, size: tuple[int, int], **options: object) -> bytes:
    Image.new(mode, size).save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def _gif(frames: int) -> bytes:
    """Each further frame changes one pixel, and is shown for 20 ms."""
    control = b"!\xf9\x04\0\x02\0\0\0"
    dot = b"," + struct.pack("<4HB", 0, 0, 1, 1, 0) + b"\x02\x02\x44\x01\0"
    return _blank("GIF", "P", _4K)[:-1] + (control + dot) * (frames - 1) + b";"


def _progressive_jpeg(side: int) -> bytes:
    """A decoder makes room for all that the header promises."""
    content = bytearray(_blank("JPEG", "RGB", (64, 64), progressive=True))
    struct.pack_into(">2H", content, content.index(b"\xff\xc2") + 5, side, side)
    return bytes(content)


def _clip() -> bytes:
    with av.open(file := io.BytesIO(), "w", "mp4") as container:
        options = {"preset": "ultrafast", "refs": "16"}
        stream = container.add_stream("libx264", 1, options, width=_4K[0], height=_4K[1])
        black = av.VideoFrame.from_ndarray(np.zeros((*_4K[::-1], 3), np.uint8))
        frame = black.reformat(format="yuv420p")
        for frame.pts in range(24):
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return file.getvalue()
