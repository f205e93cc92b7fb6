"""Time each feature at a usual size and at ten times that, to show what grows too fast."""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from inputs import SIZES, jpegs, read_frames, write_clip, write_folder

import facepad
from facepad.workflows.batch import CheckJob, check_files

Job = Callable[[], object]


def crowd(model: facepad.Model, frames: list[np.ndarray], faces: int) -> np.ndarray:
    """A 1080p frame with that many copies of one head, whose face is about 100 pixels wide."""
    frame, (face, *_) = next((f, r.faces) for f in frames if (r := model.check(f, color="bgr")))
    left, top, right, bottom = face.box_xyxy
    centre, side = ((left + right) / 2, (top + bottom) / 2), round(2.1 * (right - left))
    head = cv2.resize(cv2.getRectSubPix(frame, (side, side), centre), (210, 210))
    picture = np.full((1080, 1920, 3), 110, np.uint8)
    for row, column in (divmod(number, 9) for number in range(faces)):
        picture[row * 210 :][:210, column * 210 :][:, :210] = head
    return picture


def features(
    model: facepad.Model, frames: list[np.ndarray], folder: Path, times: int
) -> dict[str, tuple[int, Job]]:
    """Each feature's size, and a job of that size."""

    def command(files: list[Path], annotated: Path | None = None) -> None:
        list(check_files(CheckJob(model), map(str, files), annotated, threads=1))

    def stream(shown: np.ndarray, length: int) -> None:
        steady = model.stream()
        for number in range(length):
            steady.update(np.roll(shown, number % 3, axis=1), color="bgr", time=number / 30)

    folder.mkdir()
    clip = write_clip(folder / "clip.mp4", frames[:1], 2 * times)
    data = jpegs(frames, SIZES["640x480"], 20)
    files = sorted(write_folder(folder / "pictures", data, 20 * times).iterdir())
    many = crowd(model, frames, 4 * times)
    return {
        "A clip, in seconds": (2, partial(command, [clip])),
        "An annotated clip, in seconds": (2, partial(command, [clip], folder)),
        "A stream, in frames": (30, partial(stream, frames[0], 30 * times)),
        "Faces in a 1080p frame": (4, partial(model.check, many, color="bgr")),
        "Faces in ten frames of a stream": (4, partial(stream, many, 10)),
        "A batch, in files": (20, partial(command, files)),
        "An annotated batch, in files": (20, partial(command, files, folder)),
    }


def seconds_of(job: Job) -> float:
    began = time.process_time()
    job()
    return time.process_time() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="default")
    parser.add_argument("--pictures", type=Path, help="a file that lists pictures, one a line")
    args = parser.parse_args()
    cv2.setNumThreads(1)
    model, frames = facepad.load(args.model), read_frames(args.pictures)
    model.warm_up()
    print("| Feature | Size | Time | At ten times the size |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        usual, large = (features(model, frames, Path(folder, str(n)), n) for n in (1, 10))
        for name, (size, job) in usual.items():
            small, big = seconds_of(job), seconds_of(large[name][1])
            print(f"| {name} | {size} | {small:.2f} s | {big:.2f} s, {big / small:.1f}x |")


if __name__ == "__main__":
    main()
