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
SKIN = (203, 167, 143)


def frame(kind, box=BOX, size=(160, 128)):
    """A live (L), attack (A), blurred (?) or missing (.) face, or one of a given colour."""
    image = np.zeros((size[1], size[0], 3), np.uint8)
    if kind != ".":
        image[box[1] : box[3], box[0] : box[2]] = PAINT.get(kind, kind)
    return image


def marked(kind, box=BOX, upper=True):
    """A face with a dark band, which gives it a look that its score hardly changes."""
    colours = {"L": (250, 150, 100), "A": (250, 105, 100), "?": (250, 150, 140)}
    image = frame(colours.get(kind, kind), box)
    band = slice(box[1] + 2, box[1] + 28) if upper else slice(box[3] - 28, box[3] - 2)
    image[band, box[0] + 2 : box[2] - 2] = 0
    return image


def stirred(images, box=BOX):
    """Copies in which a corner of the face differs each time, as a living one's does."""
    copies = [image.copy() for image in images]
    for index, image in enumerate(copies):
        image[box[3] - 8 : box[3], box[0] : box[0] + 8, 1] = index * 43 % 211
    return copies


def swaying(image, count):
    """Frames of a real picture that moves a little from side to side."""
    return [np.roll(image, round(9 * np.sin(step / 3)), axis=1) for step in range(count)]


def in_hlg(colour):
    """An sRGB colour as a phone records it in HDR."""
    to_bt2020 = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]]
    shown = to_bt2020 @ (np.array(colour) / 255) ** 2.2 * 0.203  # White is 203 of 1,000 nits.
    scene = shown * (shown @ [0.2627, 0.678, 0.0593]) ** (1 / 1.2 - 1)
    hlg = 0.17883277 * np.log(12 * scene - 0.28466892) + 0.55991073
    return tuple((255 * hlg).round().astype(int).tolist())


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
    frames = stirred(map(frame, frames)) if isinstance(frames, str) else list(frames)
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


def timed_video(images, seconds, container="mp4"):
    """A video of variable rate, in which each image is shown for its own time."""
    file, tick = io.BytesIO(), Fraction(1, 1000)
    stamps = np.cumsum([0, *seconds[:-1]]) * 1000
    lengths = dict(zip(stamps.round().astype(int).tolist(), seconds, strict=True))
    with av.open(file, "w", container) as output:
        stream = output.add_stream("libx264", rate=30, time_base=tick)
        stream.codec_context.height, stream.codec_context.width = images[0].shape[:2]
        stream.codec_context.thread_count = 1
        packets = []
        for image, stamp in zip(images, lengths, strict=True):
            shot = av.VideoFrame.from_ndarray(image)
            shot.pts, shot.time_base = stamp, tick
            packets += stream.encode(shot)
        for packet, stored in zip(packets + stream.encode(None), seconds, strict=True):
            # MP4 lists durations in the order of decoding.
            packet.duration = round((stored if container == "mp4" else lengths[packet.pts]) * 1000)
            output.mux(packet)
    return file.getvalue()


def picture(image, kind="PNG"):
    file = io.BytesIO()
    Image.fromarray(image).save(file, kind)
    return file.getvalue()


def animation(script, kind="GIF", milliseconds=200, **options):
    first, *rest = map(Image.fromarray, stirred(map(frame, script)))
    file = io.BytesIO()
    first.save(
        file,
        kind,
        save_all=True,
        append_images=rest,
        duration=milliseconds,
        lossless=True,
        **options,
    )
    return file.getvalue()
