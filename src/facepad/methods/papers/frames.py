"""The frames of a data set with their landmarks, and the crops and features made from them.

No picture is kept: each pass decodes the files again, and the cache holds numbers only.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from facepad.datasets import Dataset, Sample, Split
from facepad.faces.aligned import PLAIN, AlignedCrop, View
from facepad.faces.face import Face
from facepad.faces.finding import Locate
from facepad.faces.landmarks import POINTS, Landmarker
from facepad.faces.observation import observe
from facepad.media.discovery import is_video
from facepad.media.pictures import Picture, read_picture
from facepad.media.video import sample_frames
from facepad.methods.papers.cache import Work, digest, file_digest
from facepad.runtime.arrays import Floats, Pixels
from facepad.runtime.errors import DataError, InputError
from facepad.training.augment import recolour

Extract = Callable[[Pixels], Floats]
_RELIGHTING = 2.0
_CHUNK = 128  # Frames to a cache file, and so the most work that an interruption loses.


@dataclass(frozen=True, eq=False)
class Frame:
    """One frame of a sample. `points` is None where no face was found."""

    sample: Sample
    content: str
    """The digest of the file."""
    number: int
    points: Floats | None
    view: View = PLAIN
    light: int | None = None
    """The seed of a simulated change of exposure and colour."""

    @property
    def identity(self) -> tuple[object, ...]:
        """All that a crop of the frame depends on."""
        relit = () if self.light is None else (self.light,)
        return self.content, self.number, self.points, self.view, *relit


@dataclass(frozen=True)
class Finder:
    """Finds the landmarks of the largest face, or of the one in a picture's own box."""

    locator: Locate | None
    landmarker: Landmarker

    def frames(
        self, samples: Sequence[Sample], quotas: Sequence[int | None], work: Work
    ) -> list[Frame]:
        """Each sample's frames: of a video, `quota` evenly spaced ones, or all for None."""
        chunks: list[list[tuple[Sample, int | None]]] = []
        pairs = zip(samples, quotas, strict=True)
        for videos, run in groupby(pairs, lambda pair: is_video(pair[0].path)):
            items, size = list(run), 1 if videos else _CHUNK
            chunks += [items[start : start + size] for start in range(0, len(items), size)]
        contents = {s.path: file_digest(s.path) for s in work.track(samples, "Reading files")}
        parts, jobs = (digest(self.landmarker), digest(self.locator)), []
        for chunk in chunks:
            files, boxes = zip(*((contents[s.path], s.box_xyxy) for s, _ in chunk), strict=True)
            key = digest(parts[:1] if all(boxes) else parts, files, boxes, [q for _, q in chunk])
            jobs.append((key, chunk))

        frames = []
        found = work.arrays("landmarks", jobs, self._rows, "Finding faces")
        for chunk, rows in zip(chunks, found, strict=True):
            for row in rows:
                sample, points = chunk[int(row[0, 0])][0], None if np.isnan(row).any() else row[1:]
                frames.append(Frame(sample, contents[sample.path], int(row[0, 1]), points))
        return frames

    def face(self, image_rgb: Pixels, sample: Sample) -> Face | None:
        if self.locator is None and not sample.box_xyxy:
            raise DataError(f"{sample.path} has no box, and there is no locator to find its face")
        locate, boxes = (None, [sample.box_xyxy]) if sample.box_xyxy else (self.locator, None)
        try:
            seen = observe(Picture(image_rgb), locate, boxes_xyxy=boxes, most=1)
        except InputError as error:
            raise DataError(f"{sample.path}: {error}") from error
        return seen[0].face if seen else None

    def _rows(self, chunk: list[tuple[Sample, int | None]]) -> Floats:
        """(N, 69, 2): the sample's place in the chunk and the frame's number, then landmarks."""
        rows = []
        for at, (sample, quota) in enumerate(chunk):
            for number, image in _decode(sample.path, _spread(sample.path, quota)):
                face = self.face(image, sample)
                points = self.landmarker(image, face) if face else np.full((POINTS, 2), np.nan)
                rows.append(np.vstack([(at, number), points]))
        return np.array(rows)


def split_frames(
    dataset: Dataset, split: Split, finder: Finder, per_video: int | None, work: Work
) -> list[Frame]:
    samples = dataset.split(split)
    frames = finder.frames(samples, [per_video] * len(samples), work)
    require_both_classes(frames, split)
    return frames


def with_faces(frames: Iterable[Frame]) -> list[Frame]:
    return [frame for frame in frames if frame.points is not None]


def is_live(frames: Sequence[Frame]) -> NDArray[np.bool_]:
    return np.array([frame.sample.label == "bona_fide" for frame in frames], bool)


def require_both_classes(frames: Sequence[Frame], where: str) -> None:
    for label in ("bona_fide", "attack"):
        if not any(frame.sample.label == label for frame in with_faces(frames)):
            raise DataError(f"no {label} face was found in the {where} data")


def augmented(frames: Sequence[Frame], views: Sequence[View], copies: int) -> list[Frame]:
    """`copies` - 1 further views of each frame. Frames take turns, so that all views are used."""
    others = views[1:]
    return [
        replace(frame, view=others[(7 * at + copy) % len(others)])
        for at, frame in enumerate(frames)
        for copy in range(copies - 1)
    ]


def relit(frames: Sequence[Frame]) -> list[Frame]:
    """Each frame as another room or camera setting might show it."""
    return [replace(frame, light=at) for at, frame in enumerate(frames)]


def pictures(frames: Iterable[Frame]) -> Iterator[tuple[Frame, Pixels]]:
    """Each frame with its picture. A run of frames from one file, in order, decodes it once."""
    for path, group in groupby(frames, lambda frame: frame.sample.path):
        for run in _rising(group):
            images = _decode(path, {frame.number for frame in run})
            for _, same in groupby(run, lambda frame: frame.number):
                _, image = next(images)
                yield from ((frame, image) for frame in same)


def crops(frames: Iterable[Frame], crop: AlignedCrop) -> Iterator[Pixels]:
    for frame, image in pictures(frames):
        assert frame.points is not None
        cut = crop.cut(image, frame.points, frame.view)
        if frame.light is not None:
            cut = recolour(cut, np.random.default_rng(frame.light), _RELIGHTING)
        yield cut


def extract(
    frames: Sequence[Frame], crop: AlignedCrop, extractor: Extract, work: Work, name: str
) -> Floats:
    """The (N, D) features of frames with faces. A part makes them exactly as in `check`."""
    # The landmarks are in each frame's identity, so the landmarker need not be.
    recipe = digest(crop.frame, crop.size, crop.scale, extractor)
    starts = range(0, len(frames), _CHUNK)
    chunks = [frames[start : start + _CHUNK] for start in starts]
    jobs = [(digest(recipe, [frame.identity for frame in chunk]), chunk) for chunk in chunks]
    parts = work.arrays("features", jobs, partial(describe_each, crop, extractor), name)
    features = np.empty((0, 0), np.float32)
    for start, part in zip(starts, parts, strict=True):
        if not start:
            features = np.empty((len(frames), part.shape[1]), np.float32)
        features[start : start + _CHUNK] = part
    return features


def describe_each(crop: AlignedCrop, extractor: Extract, frames: Iterable[Frame]) -> Floats:
    if getattr(extractor, "takes_batches", False):
        return extractor(np.stack(list(crops(frames, crop))))
    return np.concatenate([extractor(one[np.newaxis]) for one in crops(frames, crop)])


def _rising(frames: Iterable[Frame]) -> Iterator[list[Frame]]:
    run: list[Frame] = []
    for frame in frames:
        if run and frame.number < run[-1].number:
            yield run
            run = []
        run.append(frame)
    yield run


def _spread(path: Path, quota: int | None) -> set[int] | None:
    if quota is None or not is_video(path):
        return None
    count = sum(1 for _ in _decode(path, None))
    return {(2 * index + 1) * count // (2 * quota) for index in range(quota)}


def _decode(path: Path, numbers: set[int] | None) -> Iterator[tuple[int, Pixels]]:
    """The frames with these numbers, or all."""
    try:
        if not is_video(path):
            yield 0, read_picture(path)
            return
        for number, frame in enumerate(sample_frames(path, per_second=None)):
            if numbers is None or number in numbers:
                yield number, frame.rgb
    except InputError as error:
        raise DataError(f"{path}: {error}") from error
