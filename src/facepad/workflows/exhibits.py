"""The picture or frame, and the face in it, behind each of a run's worst errors."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile
from pathlib import Path

from facepad.datasets import Dataset
from facepad.evaluation.gallery import Exhibit, Mistake, worst_mistakes
from facepad.evaluation.scores import FRAME, KEY, Run
from facepad.media.pictures import open_file, read_picture
from facepad.media.video import decode_frames, open_still, to_frame
from facepad.model.pipeline import FacePolicy, Model
from facepad.model.results import ClipResult, FaceResult, FrameResult
from facepad.runtime.arrays import Box
from facepad.runtime.errors import InputError
from facepad.workflows.scoring import at_threshold


@dataclass(frozen=True)
class Gallery:
    """Judges those few files again, so that a run need not keep every box and timeline."""

    count: int
    models: Mapping[str, Model]
    datasets: Mapping[str, Dataset]
    faces: FacePolicy = "all"

    def __call__(self, run: Run) -> list[Mistake]:
        dataset, model = self.datasets[run.dataset], self.models.get(run.system)
        model = model and at_threshold(model, run.threshold)
        keys, frames, boxes = run.scores.text(KEY), run.scores.text(FRAME), defaultdict(list)
        for sample in dataset.samples:
            boxes[dataset.key(sample)].append(sample.box_xyxy)

        def exhibit(row: int) -> Exhibit:
            # A manifest may list a file once for each face.
            listed, key, frame = boxes[keys[row]], keys[row], frames[row]
            earlier = zip(keys[:row], frames, strict=False) if len(listed) > 1 else ()
            box = listed[sum(one == (key, frame) for one in earlier) % len(listed)]
            if frame.isdecimal():
                return self._frame(model, dataset.root / key, int(frame), box)
            return self._file(model, dataset.root / key, box)

        return worst_mistakes(run, self.count, exhibit)

    def _frame(self, model: Model | None, path: Path, number: int, box: Box | None) -> Exhibit:
        decoded = next(islice(decode_frames(path, None), number, None), None)
        if decoded is None:
            raise InputError(f"{path} has no frame {number}")
        boxes = [box] if box else []
        if model:
            seen = to_frame(decoded, enough=None if box else model.enough_pixels)
            boxes = _deciding_first(model.judge(seen.picture, box, self.faces))
        return Exhibit(to_frame(decoded).rgb, boxes, f"frame {number}")

    def _file(self, model: Model | None, path: Path, box: Box | None) -> Exhibit:
        if model is None:  # A score file does not say which face or frame decided.
            with open_file(path) as file:
                is_still = open_still(file) is not None
            if is_still:
                return Exhibit(read_picture(path), [box] if box else [])
            return self._frame(None, path, 0, box)
        result = model.check(path, box_xyxy=box, faces=self.faces)
        if not isinstance(result, ClipResult):
            return Exhibit(read_picture(path), _deciding_first(result.faces))
        frame = deciding_frame(result)
        decoded = min(
            takewhile(lambda one: one.time < frame.time + 0.001, decode_frames(path, None)),
            key=lambda one: abs(one.time - frame.time),
        )
        boxes = _deciding_first(frame.faces, result.score)
        return Exhibit(to_frame(decoded).rgb, boxes, f"at {frame.time:.2f} s")


def deciding_frame(clip: ClipResult) -> FrameResult:
    """A clip's score is that of one face in one frame. Without one, a frame that shows why."""
    if clip.score is not None:
        scored = (f for f in clip.timeline if clip.score in [face.score for face in f.faces])
        return next(scored, clip.timeline[0])
    return max(clip.timeline, key=lambda f: (bool({*f.reasons} & {*clip.reasons}), bool(f.faces)))


def _deciding_first(faces: Sequence[FaceResult], score: float | None = None) -> list[Box]:
    """The face with `score`, or else with the lowest, unless the largest is what went unjudged."""
    scored = [face for face in faces if face.score is not None]
    if score is None and scored and (faces[0].score is not None or not all(scored)):
        score = min(face.score or 0.0 for face in scored)
    return [face.box_xyxy for face in sorted(faces, key=lambda face: face.score != score)]
