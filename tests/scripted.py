"""A model that reads its scores from painted squares, and videos of such squares.

It runs the real pipeline around scripted parts, so clip logic is tested apart from any weights.
"""

import io
from fractions import Fraction

import av
import cv2
import numpy as np
from PIL import Image

from facepad.faces.face import Face
from facepad.model.card import Card, Threshold
from facepad.model.pipeline import Model

BOX = (48, 32, 112, 96)
# Red marks a face, green is its score and blue says that it is blurred.
PAINT = {"L": (200, 230, 0), "A": (200, 25, 0), "?": (200, 230, 200)}


def frame(kind, box=BOX, size=(160, 128)):
    """A live (L), attack (A), blurred (?) or missing (.) face, or one of a given colour."""
    image = np.zeros((size[1], size[0], 3), np.uint8)
    if kind != ".":
        image[box[1] : box[3], box[0] : box[2]] = PAINT.get(kind, kind)
    return image


def _locate(image):
    _, _, stats, _ = cv2.connectedComponentsWithStats((image[..., 0] > 120).astype(np.uint8))
    return [Face((x, y, x + w, y + h)) for x, y, w, h, area in stats[1:].tolist() if area > 100]


def _middle(image, face):
    return image[int(face.centre[1]), int(face.centre[0])].astype(float)[np.newaxis]


def _gate(image, face, reduction):
    return ("blurred",) if _middle(image, face)[0, 2] > 120 else ()


class _Green:
    def margin(self, features):
        return (features["colour"][:, 1] - 127.5) / 40


def scripted_model(**fields):
    levels = {"normal": 0.5, "high": 0.99}
    parts = {
        "locator": _locate,
        "features": {"colour": _middle},
        "classifier": _Green(),
        "thresholds": {name: Threshold(value, "none", "none") for name, value in levels.items()},
        "card": Card("scripted", "scripted"),
        "gate": _gate,
    }
    return Model(**parts | fields)


class _Pipe(io.RawIOBase):
    """A muxer cannot go back to write a duration here, just as in a browser."""

    def __init__(self, file):
        self.write = file.write

    def writable(self):
        return True


def video(
    frames, fps=10, container="mp4", codec="libx264", *, piped=False, options=None, prepare=None
):
    """The bytes of a video. `frames` is a script such as "LLAA", or RGB arrays."""
    frames = [frame(kind) for kind in frames] if isinstance(frames, str) else list(frames)
    file = io.BytesIO()
    with av.open(_Pipe(file) if piped else file, "w", container, options=options) as output:
        quiet = {"x265-params": "log-level=none:pools=none"} if codec == "libx265" else {}
        stream = output.add_stream(codec, rate=Fraction(fps), options=quiet)
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        stream.codec_context.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        stream.codec_context.thread_count = 1
        if prepare:
            prepare(stream)
        for image in frames:
            output.mux(stream.encode(av.VideoFrame.from_ndarray(image)))
        output.mux(stream.encode(None))
    return file.getvalue()


def picture(image, kind="PNG"):
    file = io.BytesIO()
    Image.fromarray(image).save(file, kind)
    return file.getvalue()


def animation(script, kind="GIF", milliseconds=200):
    images = [frame(letter) for letter in script]
    for index, image in enumerate(images):
        image[:8, :8, 1] = index % 2 * 100  # Writers merge frames that are the same.
    first, *rest = map(Image.fromarray, images)
    file = io.BytesIO()
    first.save(file, kind, save_all=True, append_images=rest, duration=milliseconds, lossless=True)
    return file.getvalue()
