"""Compare the verdicts on single frames, on streams and on clips, from sources never trained on.

Each source is judged by `default-without-FOLD.facepad` for its own fold. Besides the videos,
runs of consecutive webcam frames stand in for clips, as if they were a fifth of a second apart.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

from benchmark import FOLDS, model_file
from corpus import Entry, by_source_and_label, corpus_parser, read_corpus

import facepad
from facepad.media.discovery import is_video
from facepad.media.frames import CLIP_LIMITS, RgbFrame
from facepad.media.pictures import Picture, read_picture
from facepad.media.sampling import Shown, shown_frames
from facepad.runtime.arrays import evenly
from facepad.temporal.clips import RULE, judge_clip
from facepad.temporal.evidence import STEP
from facepad.temporal.tracking import distance

RUN_LENGTH = 10
UNITS = ("single frames", "stream frames", "clips")


def runs_of(stills: list[Entry]) -> Iterator[list[Entry]]:
    """Neighbouring files in which one face moves no further than a track allows."""
    run: list[Entry] = []
    last = None
    for entry in stills:
        box = None
        if len(entry.faces) == 1:
            x, y, width, height = entry.faces[0][:4]
            box = (x, y, x + width, y + height)
        follows = box and last and distance(box, last) <= 1
        run, last = [*run, entry] if follows else [entry], box
        if len(run) == RUN_LENGTH:
            yield run
            run, last = [], None


def verdicts_of(model: facepad.Model, frames: Iterable[Shown]) -> list[list[str]]:
    """One clip's verdicts for each of `UNITS`, from the same scores."""
    times: list[float] = []
    judged: list[list[facepad.FaceResult]] = []
    steady: list[str] = []
    stream = facepad.Stream(lambda *_, **__: judged[-1], model.threshold)

    def judge(picture: Picture) -> list[facepad.FaceResult]:
        judged.append(model.judge(picture))
        steady.append(stream.update(picture, time=times[-1]).verdict)
        return judged[-1]

    def timed() -> Iterator[Shown]:
        for shown in frames:
            times.append(shown.frame.time)
            yield shown

    clip = judge_clip(timed(), judge, model.threshold, model.enough_pixels)
    start = RULE.quorum - 1  # A stream cannot answer sooner.
    return [[frame.verdict for frame in clip.timeline[start:]], steady[start:], [clip.verdict]]


def frames_of(run: list[Entry]) -> Iterator[Shown]:
    if is_video(run[0].path):
        return shown_frames(run[0].path, STEP, CLIP_LIMITS)
    return (Shown(RgbFrame(i * STEP, STEP, read_picture(e.path)), 1) for i, e in enumerate(run))


def share(counts: Counter[str], verdict: str) -> str:
    return f"{counts[verdict]} of {counts.total()} ({counts[verdict] / (counts.total() or 1):.1%})"


def main() -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("models", type=Path, help="holds default-without-{A,B,C}.facepad")
    parser.add_argument("--most", type=int, default=10, help="clips for each source and label")
    arguments = parser.parse_args()
    models = {f: facepad.load(model_file(arguments.models, "default", f)) for f in FOLDS}
    corpus = [e for e in read_corpus(arguments.lists, arguments.data) if e.fold in models]

    counts: dict[tuple[str, str, str], Counter[str]] = defaultdict(Counter)
    flips: Counter[tuple[str, str]] = Counter()
    for group in by_source_and_label(corpus):
        stills = [e for e in group if e.kind == "webcam" and not is_video(e.path)]
        clips = {"Videos": [[e] for e in group if is_video(e.path)], "Runs": list(runs_of(stills))}
        model = models[group[0].fold]
        for data, runs in clips.items():
            for run in evenly(runs, arguments.most):
                judged = verdicts_of(model, frames_of(run))
                for unit, verdicts in zip(UNITS, judged, strict=True):
                    counts[data, unit, run[0].label].update(verdicts)
                    decided = [verdict for verdict in verdicts if verdict != "undecided"]
                    flips[data, unit] += sum(a != b for a, b in pairwise(decided))

    print("| Data | Verdicts on | Attacks accepted | Live called attack | Live undecided | Flips |")
    print("|---|---|---|---|---|---|")
    for data in ("Videos", "Runs"):
        for unit in UNITS:
            attacks, live = counts[data, unit, "attack"], counts[data, unit, "bona_fide"]
            cells = share(attacks, "bona_fide"), share(live, "attack"), share(live, "undecided")
            flipped = "-" if unit == "clips" else flips[data, unit]
            print(f"| {data} | {unit} | {' | '.join(cells)} | {flipped} |")


if __name__ == "__main__":
    main()
