"""Copies of checked files, with boxes and verdicts drawn on."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from facepad.media.jpeg import write_jpeg
from facepad.media.pictures import read_picture
from facepad.media.video import Frame, sample_frames
from facepad.model.results import ClipResult, FaceResult, Result
from facepad.runtime.arrays import Pixels

_COLOURS = {"bona_fide": (22, 140, 70), "attack": (215, 38, 38), "undecided": (185, 115, 0)}
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_LONGEST_STEM = 55  # Characters; a file name holds 255 bytes.


def output_stems(files: Iterable[str], folder: Path) -> Iterator[Path]:
    """A path with no suffix for each file, which no other output or existing file has."""
    taken = {path.stem.casefold() for path in folder.iterdir()} if folder.exists() else set()
    counts: dict[str, int] = {}
    for file in files:
        stem = name = Path(file).stem[:_LONGEST_STEM].lstrip(".") or "picture"
        while name.casefold() in taken:
            counts[stem] = counts.get(stem, 1) + 1
            name = f"{stem}-{counts[stem]}"
        taken.add(name.casefold())
        yield folder / name


def annotate(path: str, result: Result, stem: Path) -> None:
    """Write the annotated copy of `path`, with none of its metadata and no wider permissions."""
    mode = Path(path).stat().st_mode
    if isinstance(result, ClipResult):
        from facepad.media.video_writing import write_video  # PyAV is slow to import.

        write_video(Path(f"{stem}.mp4"), _drawn_frames(path, result), mode)
        return
    write_jpeg(Path(f"{stem}.jpg"), draw(read_picture(path), result), quality=90, mode=mode)


def _drawn_frames(path: str, clip: ClipResult) -> Iterator[Frame]:
    """Every frame, with the faces last judged, and the timeline as a bar along the bottom."""
    times = [sampled.time for sampled in clip.timeline]
    colours = np.array([_COLOURS[sampled.verdict] for sampled in clip.timeline], np.uint8)
    for frame in sample_frames(path, per_second=None):
        index = max(bisect_right(times, frame.time + 0.001) - 1, 0)
        canvas = draw(frame.rgb, replace(clip, faces=clip.timeline[index].faces))
        height, width = canvas.shape[:2]
        bar = canvas[-max(height // 60, 4) :]
        bar[:] = colours[np.arange(width) * len(times) // width]
        cursor = index * width // len(times)
        bar[:, cursor : cursor + max(width // 200, 2)] = 255
        yield replace(frame, rgb=canvas)


def draw(image_rgb: Pixels, result: Result) -> Pixels:
    """A copy with each face's box and verdict, and the whole input's verdict in the corner."""
    canvas = image_rgb.copy()
    unit = max(max(canvas.shape[:2]) / 640, 0.7)
    for face in result.faces:
        left, top, right, bottom = face.box_xyxy
        cv2.rectangle(canvas, (left, top), (right, bottom), _COLOURS[face.verdict], round(2 * unit))
        _label(canvas, face, left, bottom, unit)
    _label(canvas, result, 0, 0, unit)
    return canvas


def _label(canvas: Pixels, judged: Result | FaceResult, left: int, top: int, unit: float) -> None:
    detail = ", ".join(judged.reasons) if judged.score is None else f"{judged.score:.2f}"
    text, scale, weight, pad = (
        f"{judged.verdict} {detail}",
        0.55 * unit,
        round(unit),
        round(6 * unit),
    )
    (width, height), _ = cv2.getTextSize(text, _FONT, scale, weight)
    left = max(min(left, canvas.shape[1] - width - 2 * pad), 0)
    bottom = min(top + height + 2 * pad, canvas.shape[0])
    corners = (left, bottom - height - 2 * pad), (left + width + 2 * pad, bottom)
    cv2.rectangle(canvas, *corners, _COLOURS[judged.verdict], cv2.FILLED)
    origin = (left + pad, bottom - pad)
    cv2.putText(canvas, text, origin, _FONT, scale, (255, 255, 255), weight, cv2.LINE_AA)
