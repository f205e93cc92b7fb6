"""What is timed: pictures and videos, each with the models that are to judge it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from inputs import SIZES, at_size, read_frames
from PIL import Image

from facepad.media.discovery import is_video
from facepad.media.video import sample_frames
from facepad.model.loading import SHIPPED
from facepad.runtime.arrays import evenly

_FRAMES_OF_A_VIDEO, _VIDEOS_OF_A_SOURCE = 45, 4

Video = list[tuple[float, np.ndarray]]
"""Seconds and a BGR frame."""


@dataclass(frozen=True)
class Fold:
    models: dict[str, str]
    """What `facepad.load` takes, for each of `SHIPPED`."""
    frames: list[np.ndarray]
    videos: list[Path]


def own_files(listing: Path | None, most: int) -> Fold:
    """The shipped models, and the files that `listing` names or a public-domain portrait."""
    paths = list(map(Path, listing.read_text().splitlines())) if listing else []
    stills = [path for path in paths if not is_video(path)]
    frames = _read(stills, most) or read_frames(None)
    return Fold({name: name for name in SHIPPED}, frames, list(filter(is_video, paths)))


def never_trained_on(lists: Path, data: Path, most: int) -> Fold:
    """The shipped models, and the corpus's test-only webcam frames and videos.

    NUAA's live faces, its prints and `people02` have equal shares. An upright picture is left out,
    since cutting it to a frame's shape could lose the face.
    """
    from corpus import by_source_and_label, read_corpus

    entries = [entry for entry in read_corpus(lists, data) if entry.rights == "test_only"]
    stills = [e for e in entries if e.source in ("nuaa", "people02") and len(e.faces) == 1]
    groups = by_source_and_label([entry for entry in stills if _is_wide(entry.path)])
    frames = [one for g in groups for one in _read([e.path for e in g], most // len(groups))]
    filmed = by_source_and_label([entry for entry in entries if is_video(entry.path)])
    videos = [entry.path for group in filmed for entry in evenly(group, _VIDEOS_OF_A_SOURCE)]
    return Fold({name: name for name in SHIPPED}, frames, videos)


def corpus_folds(lists: Path, data: Path, work: Path, folds: str, most: int) -> Iterator[Fold]:
    """The benchmark's webcam pictures, and one video of each source and label, for each fold."""
    from benchmark import model_file, read_benchmark
    from corpus import by_source_and_label, read_corpus

    stills = [case.entry for case in read_benchmark(lists, data) if case.entry.kind == "webcam"]
    videos = [entry for entry in read_corpus(lists, data) if is_video(entry.path)]
    for fold in folds:
        paths = [e.path for e in stills if e.fold == fold and not is_video(e.path)]
        yield Fold(
            {name: str(model_file(work, name, fold)) for name in SHIPPED},
            _read(paths, most // len(folds)),
            [group[0].path for group in by_source_and_label(videos) if group[0].fold == fold],
        )


def read_video(path: Path) -> Video:
    """Consecutive frames, from half a second in."""
    frames = (frame for frame in sample_frames(path, None, 640) if frame.time >= 0.5)
    return [(f.time, f.rgb[..., ::-1].copy()) for f in islice(frames, _FRAMES_OF_A_VIDEO)]


def _is_wide(path: Path) -> bool:
    with Image.open(path) as picture:
        return picture.width > picture.height


def _read(paths: list[Path], most: int) -> list[np.ndarray]:
    return [at_size(cv2.imread(str(path)), SIZES["640x480"]) for path in evenly(paths, most)]
