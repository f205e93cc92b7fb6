"""Pictures, folders and videos of every size, made from the frames that a benchmark is given."""

from collections.abc import Sequence
from pathlib import Path

import av
import cv2
import numpy as np
from skimage.data import astronaut

SIZES = {"640x480": (640, 480), "1080p": (1920, 1080), "12 MP": (4000, 3000)}


def read_frames(listing: Path | None) -> list[np.ndarray]:
    """The BGR pictures that `listing` names, one a line, or shifts of a public-domain portrait."""
    if listing:
        return [cv2.imread(line) for line in listing.read_text().splitlines()]
    portrait = astronaut()[..., ::-1]
    return [cv2.resize(portrait[y : y + 300, y : y + 400], (640, 480)) for y in range(0, 40, 2)]


def at_size(frame: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Enlarged frames get a sensor's noise, without which they would decode unusually fast."""
    if frame.shape[1::-1] == size:
        return frame
    height = min(frame.shape[1] * size[1] // size[0], len(frame))
    top = (len(frame) - height) // 2
    large = cv2.resize(frame[top : top + height], size, interpolation=cv2.INTER_CUBIC)
    noise = np.random.default_rng(0).integers(0, 8, large.shape[:2], np.uint8)
    return cv2.add(large, cv2.cvtColor(noise, cv2.COLOR_GRAY2BGR))


def jpegs(frames: Sequence[np.ndarray], size: tuple[int, int], count: int) -> list[bytes]:
    quality = [cv2.IMWRITE_JPEG_QUALITY, 90]
    chosen = [frames[index * len(frames) // count] for index in range(count)]
    return [cv2.imencode(".jpg", at_size(frame, size), quality)[1].tobytes() for frame in chosen]


def write_folder(folder: Path, files: Sequence[bytes], count: int) -> Path:
    folder.mkdir()
    for number in range(count):
        (folder / f"{number:05}.jpg").write_bytes(files[number % len(files)])
    return folder


def write_clip(path: Path, frames: Sequence[np.ndarray], seconds: int) -> Path:
    """H.264 at 30 frames a second, panning over another picture each second."""
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", 30, {"preset": "veryfast"}, width=640, height=480)
        for second in range(seconds):
            still = at_size(frames[second * len(frames) // seconds], (640, 480))
            for shift in range(30):
                frame = av.VideoFrame.from_ndarray(np.roll(still, shift // 3, axis=1), "bgr24")
                container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path
