"""Time facepad beside the speed baseline through each interface, and print the ratios."""

import argparse
import compileall
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import cv2
from baseline import Baseline
from folds import Fold, Video, corpus_folds, never_trained_on, own_files, read_video
from inputs import SIZES, jpegs, write_clip, write_folder
from msgspec.structs import replace
from on_openvino import on_openvino
from programs import BASELINE, FACEPAD, run_command, service

import facepad
from facepad.classifiers.fusion import Cascade
from facepad.faces.face import Face
from facepad.model.loading import SHIPPED
from facepad.model.parts import networks_in
from facepad.runtime.arrays import evenly

BASELINES = ("Baseline", "Baseline on OpenVINO")
SHARES = {"640x480": 1, "1080p": 1 / 6, "12 MP": 1 / 30}  # Of the frames, made into JPEGs.
Systems = dict[str, Callable[[Any], Any]]


class Table:
    """Sums the times over the folds."""

    def __init__(self) -> None:
        self.seconds: dict[str, Counter[str]] = defaultdict(Counter)
        self.units: Counter[str] = Counter()
        self.faces: dict[tuple[str, str], Counter[int]] = defaultdict(Counter)
        self.agreed: Counter[str] = Counter()

    def time(
        self,
        case: str,
        systems: Systems,
        inputs: Sequence[Any],
        *,
        clock: Callable[[], float] = time.process_time,
        turn: int = 20,
        units: int | None = None,
    ) -> None:
        """The systems take turns on `turn` inputs, so that drift hits them all alike."""
        for start in range(0, len(inputs), turn):
            for name, call in systems.items():
                began = clock()
                for item in inputs[start : start + turn]:
                    call(item)
                self.seconds[case][name] += clock() - began
        self.units[case] += units or len(inputs)

    def counting(self, case: str, name: str, model: facepad.Model) -> facepad.Model:
        """The model, counting the faces that reach each stage of its cascade."""
        stages, faces = count(1), self.faces[case, name]

        def counted(classifier: Any) -> Any:
            if not isinstance(classifier, Cascade):
                return _Stage(classifier, faces, next(stages))
            first, second = counted(classifier.first), counted(classifier.second)
            return replace(classifier, first=first, second=second)

        return replace(model, classifier=counted(model.classifier))

    def print(self) -> None:
        names, rule = " | ".join(f"`{name}`" for name in SHIPPED), "|---" * len(SHIPPED)
        print(f"| Case | Count | {' | '.join(BASELINES)} | {names} |\n{'|---' * 4}{rule}|")
        for case, seconds in self.seconds.items():
            cells = (self._cell(seconds, n, self.units[case]) for n in (*BASELINES, *SHIPPED))
            print(f"| {case} | {self.units[case]:,} | {' | '.join(cells)} |")
        print(f"\n| Faces that reach stage 1, 2, ... | {names} |\n|---{rule}|")
        for case in dict.fromkeys(case for case, _ in self.faces):
            print(f"| {case} | {' | '.join(_shares(self.faces[case, name]) for name in SHIPPED)} |")
        total = self.agreed["all"]
        agreed = ", ".join(f"{self.agreed[name]} of {total} for `{name}`" for name in SHIPPED)
        print(f"\nVerdicts on OpenVINO that equal those on ONNX Runtime: {agreed}.")

    @staticmethod
    def _cell(seconds: Counter[str], name: str, units: int) -> str:
        if name not in seconds:
            return "-"
        cell = f"{seconds[name] / units * 1e3:,.1f} ms"
        for baseline, form in zip(BASELINES, (", **{:.2f}x**", " ({:.2f}x)"), strict=True):
            if name in SHIPPED and baseline in seconds:
                cell += form.format(seconds[baseline] / seconds[name])
        return cell


class _Stage:
    def __init__(self, classifier: Any, faces: Counter[int], number: int) -> None:
        self._classifier, self._faces, self._number, self._last = classifier, faces, number, None

    def margin(self, features: Any) -> Any:
        self._faces[self._number] += features is not self._last  # A stream may ask twice.
        self._last = features
        return self._classifier.margin(features)


def _shares(faces: Counter[int]) -> str:
    return ", ".join(f"{faces[stage] / faces[1]:.0%}" for stage in sorted(faces))


def with_openvino(source: str) -> facepad.Model:
    model = facepad.load(source, lazy=True)  # Not the copy of a shipped model that others share.
    for network in networks_in(model):
        network.run = on_openvino(network.onnx)
    return model


def frames(table: Table, fold: Fold, models: dict[str, Any], peers: dict[str, Baseline]) -> None:
    others = {name: with_openvino(source) for name, source in fold.models.items()}
    theirs: Systems = {name: peer.frame for name, peer in peers.items()}
    for call in theirs.values():
        call(fold.frames[0])
    for model in others.values():
        model.warm_up()
        model.check(fold.frames[0])
        model.locator.look_near(fold.frames[0], Face((0, 0, 99, 99)))  # One more shape to compile.
    verdicts = defaultdict(list)

    def check(model: facepad.Model, key: tuple[str, bool], frame: Any) -> None:
        verdicts[key].append(model.check(frame, color="bgr").verdict)

    case = "A decoded 640x480 frame"
    ours = {n: partial(check, table.counting(case, n, m), (n, False)) for n, m in models.items()}
    table.time(case, theirs | ours, fold.frames)
    ours = {name: partial(check, model, (name, True)) for name, model in others.items()}
    table.time("The same, were facepad on OpenVINO", theirs | ours, fold.frames)
    for name in SHIPPED:
        table.agreed[name] += sum(map(str.__eq__, verdicts[name, False], verdicts[name, True]))
    table.agreed["all"] += len(fold.frames)


def streams(table: Table, fold: Fold, models: dict[str, Any], peers: dict[str, Baseline]) -> None:
    def each_frame(peer: Baseline, video: Video) -> None:
        for _, frame in video:
            peer.frame(frame)

    def stream(model: facepad.Model, video: Video) -> None:
        steady = model.stream()
        for seconds, frame in video:
            steady.update(frame, color="bgr", time=seconds)

    def session(model: facepad.Model, video: Video) -> None:
        running = model.session(seed=0)
        for seconds, frame in video:
            if running.update(frame, color="bgr", time=seconds).status != "running":
                running = model.session(seed=0)

    theirs = {name: partial(each_frame, peer) for name, peer in peers.items()}
    for video in map(read_video, fold.videos):
        for call in theirs.values():
            call(video[:1])
        ours = {n: table.counting("A stream's frame", n, m) for n, m in models.items()}
        systems = theirs | {name: partial(stream, model) for name, model in ours.items()}
        table.time("A stream's frame", systems, [video], units=len(video))
        sent = list(_ten_a_second(video))
        systems = theirs | {name: partial(session, model) for name, model in models.items()}
        table.time("A session's frame, at 10 a second", systems, [sent], units=len(sent))


def _ten_a_second(video: Video) -> Iterator[tuple[float, Any]]:
    last = -1.0
    for seconds, frame in video:
        if seconds - last > 0.09:
            yield (last := seconds), frame


def files(table: Table, fold: Fold, models: dict[str, Any], peers: dict[str, Baseline]) -> None:
    theirs: Systems = {name: peer.encoded for name, peer in peers.items()}
    with ExitStack() as stack:
        posts = {name: stack.enter_context(service(source)) for name, source in fold.models.items()}
        for label, size in SIZES.items():
            data = jpegs(fold.frames, size, max(round(SHARES[label] * len(fold.frames)), 1))
            for call in (theirs | posts).values():
                call(data[0])
            ours = {name: model.check for name, model in models.items()}
            table.time(f"A {label} JPEG", theirs | ours, data)
            table.time(f"A {label} JPEG over HTTP", theirs | posts, data, clock=time.perf_counter)


def commands(table: Table, fold: Fold, weights: Path | None) -> None:
    systems: Systems = {
        name: partial(run_command, *FACEPAD, "check", "--model", source)
        for name, source in fold.models.items()
    }
    one_thread = {name: partial(call, "--threads", 1) for name, call in systems.items()}
    peer = {BASELINES[0]: partial(run_command, *BASELINE, weights, 1)} if weights else {}
    timed = partial(table.time, clock=time.perf_counter, turn=1)
    with tempfile.TemporaryDirectory() as temporary:
        data = jpegs(fold.frames, SIZES["640x480"], len(fold.frames))
        folder = write_folder(Path(temporary, "pictures"), data, len(data))
        some = evenly(sorted(folder.iterdir()), len(data) // 5 + 1)
        timed("A cold command, one picture", peer | systems, some)
        timed(f"A command, a folder of {len(data)}", peer | one_thread, [folder])
        clip = write_clip(Path(temporary, "clip.mp4"), fold.frames, 5)
        timed("A command, a 5 s video", peer | one_thread, [clip])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline", type=Path, help="the folder with the baseline's weights")
    parser.add_argument("--pictures", type=Path, help="lists pictures and videos, one a line")
    parser.add_argument(
        "--corpus",
        nargs=2,
        type=Path,
        metavar=("LISTS", "DATA"),
        help="time the shipped models on the corpus's test-only sources",
    )
    parser.add_argument(
        "--work", type=Path, help="time each fold instead, with its models in this folder"
    )
    parser.add_argument("--folds", default="ABC", help="which of the corpus's folds")
    parser.add_argument("--most", type=int, default=150, help="pictures in all")
    args = parser.parse_args()
    cv2.setNumThreads(1)
    compileall.compile_dir(Path(facepad.__file__).parent, quiet=2)  # As pip does when it installs.
    peers = {}
    if args.baseline:
        both = Baseline(args.baseline), Baseline(args.baseline, on_openvino)
        peers = dict(zip(BASELINES, both, strict=True))

    table = Table()
    if args.corpus and args.work:
        folds = corpus_folds(*args.corpus, args.work, args.folds, args.most)
    elif args.corpus:
        folds = iter([never_trained_on(*args.corpus, args.most)])
    else:
        folds = iter([own_files(args.pictures, args.most)])
    for fold in folds:
        models = {name: facepad.load(source) for name, source in fold.models.items()}
        for model in models.values():
            model.warm_up()
        for section in (frames, streams, files):
            section(table, fold, models, peers)
        commands(table, fold, args.baseline)
    table.print()


if __name__ == "__main__":
    main()
