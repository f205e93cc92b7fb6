"""How much slower a frame gets if NumPy stands in for OpenCV's four costliest calls.

NumPy is the fastest stand-in: Pillow, PyAV and ONNX operators take longer. OpenCV still does all
the rest here, so taking it out would cost more than this says.
"""

import argparse
import time
from collections import Counter
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np
from inputs import read_frames
from msgspec.structs import replace

import facepad
from facepad.classifiers.fusion import Cascade

_convert = cv2.cvtColor


def _between(image: np.ndarray, places: np.ndarray, axis: int) -> np.ndarray:
    """Bilinear along one axis of an (H, W * 3) array, in 16-bit integers."""
    length = image.shape[axis] // (3 if axis else 1)
    places = places.clip(0, length - 1)
    first = places.astype(np.intp)
    share = np.rint((places - first) * 256).astype(np.uint16)
    if axis:
        first, share = (3 * first[:, np.newaxis] + np.arange(3)).ravel(), share.repeat(3)
    else:
        share = share[:, np.newaxis]
    mixed = image.take(first, axis, mode="clip") * (256 - share)
    mixed += image.take(first + (3 if axis else 1), axis, mode="clip") * share
    mixed += 128
    mixed >>= 8
    return mixed.astype(np.uint8)


def _sample(image: np.ndarray, across: np.ndarray, down: np.ndarray) -> np.ndarray:
    rows = _between(image.reshape(len(image), -1), down, 0)
    return _between(rows, across, 1).reshape(len(down), -1, 3)


def _halve(image: np.ndarray) -> np.ndarray:
    rows = np.add(image[::2], image[1::2], dtype=np.uint16).reshape(len(image) // 2, -1)
    means = ((rows[:, :-3] + rows[:, 3:] + 2) >> 2).astype(np.uint8)
    return np.dstack([means[:, channel::6] for channel in range(3)])


def resize(image: np.ndarray, size: tuple[int, int], interpolation: int) -> np.ndarray:
    if image.shape[1::-1] == (2 * size[0], 2 * size[1]):
        return _halve(image)
    axes = zip(size, image.shape[1::-1], strict=True)
    across, down = ((np.arange(new) + 0.5) * old / new - 0.5 for new, old in axes)
    if interpolation == cv2.INTER_NEAREST:
        return image.take(down.astype(np.intp), 0).take(across.astype(np.intp), 1)
    return _sample(image, across, down)


def remap(image: np.ndarray, x: np.ndarray, y: np.ndarray, *_: int, **__: int) -> np.ndarray:
    return _sample(image, x[0], y[:, 0])


def convert(image: np.ndarray, code: int) -> np.ndarray:
    if code != cv2.COLOR_BGR2RGB:
        return _convert(image, code)
    swapped = image.copy()
    swapped[..., 0], swapped[..., 2] = image[..., 2], image[..., 0]
    return swapped


def blend(a: np.ndarray, b: np.ndarray, _: np.ndarray, share: np.ndarray) -> np.ndarray:
    weight = (share * 256).astype(np.uint16).repeat(3).reshape(a.shape)
    return ((a * (256 - weight) + b * weight + 128) >> 8).astype(np.uint8)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pictures", type=Path, help="a file that lists pictures, one a line")
    frames = read_frames(parser.parse_args().pictures)
    cv2.setNumThreads(1)
    model = facepad.load("fast")
    while isinstance(model.classifier, Cascade):  # The first stage, which settles most faces.
        model = replace(model, classifier=model.classifier.first)
    model.warm_up()
    stand_ins = patch.multiple(cv2, resize=resize, remap=remap, cvtColor=convert, blendLinear=blend)
    seconds: Counter[str] = Counter()
    for frame in frames * 2:
        for name, context in (("OpenCV", nullcontext()), ("NumPy", stand_ins)):
            with context:
                began = time.process_time()
                model.check(frame, color="bgr")
                seconds[name] += time.process_time() - began
    for name, total in seconds.items():
        print(f"{name}: {total / len(frames) / 2 * 1e3:.1f} ms, {total / seconds['OpenCV']:.2f}")


if __name__ == "__main__":
    main()
