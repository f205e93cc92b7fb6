"""The 2019 paper's Tables 1 to 3, and DET curves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from facepad.datasets import Dataset
from facepad.features.baselines import BlurError, Gabor, Hog, Lbp
from facepad.methods.papers.assembly import job_for
from facepad.methods.papers.cache import Work
from facepad.methods.papers.frames import (
    Extract,
    Finder,
    Frame,
    is_live,
    require_both_classes,
    with_faces,
)
from facepad.methods.papers.network import check_trainable
from facepad.methods.papers.report import (
    Cell,
    Report,
    Table,
    count_frames,
    det_plot,
    with_missed,
)
from facepad.methods.papers.selection import best, pooled_error
from facepad.methods.papers.timing import time_stages
from facepad.methods.vote import matching, protocol, published
from facepad.methods.vote.matching import CNN, FUSED, OVLBP, VOTED, Candidate
from facepad.methods.vote.protocol import LIVE, PRINT, VIDEO, kind_of
from facepad.methods.vote.settings import Settings
from facepad.methods.vote.tuning import tuning_for
from facepad.runtime.arrays import Floats

_HAND_MADE: dict[str, Mapping[str, Extract]] = {
    "Gabor": {"": Gabor()},
    "LBP": {"whole face": Lbp(1), "3x3 regions": Lbp(3)},
    "HOG": {"": Hog()},
    "IQA": {f"blur {sigma:g}": BlurError(sigma) for sigma in (0.5, 1.0, 2.0)},
}
_TABLES = {
    "Table 3: the proposed method": (OVLBP, CNN, FUSED, VOTED),
    "Table 1: hand-made features": (*_HAND_MADE, OVLBP),
    "Table 2: the network, and score-level fusion": (CNN, FUSED),
}
PLOTS = {PRINT: "det-print.png", VIDEO: "det-video.png"}


@dataclass(frozen=True)
class _Repeat:
    """One random split. Test margins cover every test frame, with a face or not."""

    dev: dict[Candidate, Floats]
    dev_live: NDArray[np.bool_]
    test: dict[Candidate, Floats]
    kinds: NDArray[np.str_]

    def pick(self, method: str, on_test: bool = False) -> Candidate:
        margins, live = (self.test, self.kinds == LIVE) if on_test else (self.dev, self.dev_live)
        return best(matching.of_method(margins, method), live)

    def against(self, candidate: Candidate, attack: str) -> tuple[Floats, NDArray[np.bool_]]:
        """The margins and labels of the live frames and one kind of attack."""
        rows = np.isin(self.kinds, (LIVE, attack))
        return self.test[candidate][rows], self.kinds[rows] == LIVE

    def hter(self, candidate: Candidate, attack: str) -> float:
        return 100 * pooled_error(*self.against(candidate, attack))


def reproduce(data: Dataset, settings: Settings) -> Report:
    with job_for(settings) as job:
        return _report(data, job.finder, settings, job.work)


def _report(dataset: Dataset, finder: Finder, settings: Settings, work: Work) -> Report:
    """The data set's own splits are not used, as in the paper."""
    repeats, tuning = settings.repeats, tuning_for(settings, settings.repeats)
    quotas = protocol.draw(dataset, settings.seed)
    splits = protocol.random_splits(dataset, list(quotas), repeats, settings.seed)
    check_trainable(tuning, work)
    frames = finder.frames(list(quotas), list(quotas.values()), work)
    faces = with_faces(frames)
    for split in splits:
        for side in ("train", "dev", "test"):
            require_both_classes([frame for frame in faces if split[frame.sample] == side], side)
    methods = _HAND_MADE | {OVLBP: matching.geometries(settings.faithful)}
    live, hand_made = is_live(faces), matching.hand_made_matchers(faces, methods, finder, work)
    unit = protocol.unit_of(dataset)
    facts = [count_frames("Drawn", frames) + " In a test split those count as rejected."]
    facts += _species(frames)

    results = []
    for number, split in enumerate(splits, 1):
        sides = np.array([split[face.sample] for face in faces])
        train, dev, test = (np.flatnonzero(sides == side) for side in ("train", "dev", "test"))
        known = np.concatenate([train, dev])
        matchers, tuned = matching.network_matchers(faces, train, finder, tuning, work)
        validated = matching.search(matchers + hand_made, train, dev, live)
        if settings.faithful:
            matchers, tuned = matching.network_matchers(faces, known, finder, tuning, work)
        matchers += hand_made
        tested = [frame for frame in frames if split[frame.sample] == "test"]
        margins = matching.search(matchers, known, test, live)
        results.append(
            _Repeat(
                validated,
                live[dev],
                {candidate: with_missed(one, tested) for candidate, one in margins.items()},
                np.array([kind_of(frame.sample) for frame in tested]),
            )
        )
        people = sorted({getattr(frame.sample, unit) for frame in tested})
        facts.append(
            f"Split {number}, by {unit}: {len(train):,} train, {len(dev):,} validation and "
            f"{len(tested):,} test frames (of {', '.join(people)}). {tuned.schedule}"
        )

    attacks = [attack for attack in PLOTS if attack in results[0].kinds]
    is_papers = dataset.name.startswith(published.VOTE_DATA)
    caption = f"HTER in percent, the mean of {repeats} splits."
    tables = [
        Table(title, caption, [_row(results, method, attacks, is_papers) for method in methods])
        for title, methods in _TABLES.items()
    ]
    features, classifier = results[-1].pick(VOTED).using(matchers).fit(known, live)
    tables += [
        _open_settings(results),
        time_stages("Time", faces, finder, features, classifier, tuned, {}),
    ]
    plots = {PLOTS[attack]: _plot(results, attack, dataset.name) for attack in attacks}
    return Report(f"vote on {dataset.name}", facts, tables, plots)


def _species(frames: Sequence[Frame]) -> list[str]:
    lines = []
    for attack in PLOTS:
        if species := [f.sample.species for f in frames if kind_of(f.sample) == attack]:
            names = ", ".join(sorted(set(species)))
            lines.append(f"{attack.title()} attacks: {len(species):,} frames of {names}.")
    return lines


def _row(
    results: Sequence[_Repeat], method: str, attacks: Sequence[str], is_papers: bool
) -> dict[str, Cell]:
    row: dict[str, Cell] = {"Method": method}
    for attack in attacks:
        chosen = tuple(result.hter(result.pick(method), attack) for result in results)
        ceiling = [result.hter(result.pick(method, on_test=True), attack) for result in results]
        name = attack.title()
        row[f"{name}: published"] = published.VOTE[method][attack == VIDEO] if is_papers else None
        row[f"{name}: chosen on validation"] = float(np.mean(chosen))
        row[f"{name}: each split"] = chosen
        row[f"{name}: best on test"] = float(np.mean(ceiling))
    errors = [pooled_error(result.dev[result.pick(method)], result.dev_live) for result in results]
    row["Validation HTER"] = 100 * float(np.mean(errors))
    row["Settings chosen"] = " / ".join(filter(None, (str(r.pick(method)) for r in results)))
    return row


def _open_settings(results: Sequence[_Repeat]) -> Table:
    errors: dict[tuple[str, str], list[tuple[float, float]]] = {}
    for result in results:
        for candidate, dev in result.dev.items():
            if len(candidate.matchers) == 1 and str(candidate):
                test = pooled_error(result.test[candidate], result.kinds == LIVE)
                pair = 100 * pooled_error(dev, result.dev_live), 100 * test
                errors.setdefault((candidate.method, str(candidate)), []).append(pair)
    rows: list[dict[str, Cell]] = []
    for (method, setting), pairs in errors.items():
        on_dev, on_test = np.mean(pairs, axis=0).tolist()
        rows.append({"Method": method, "Setting": setting, "Validation": on_dev, "Test": on_test})
    caption = "Mean HTER in percent, with the attacks pooled."
    return Table("Settings that the paper leaves open", caption, rows)


def _plot(results: Sequence[_Repeat], attack: str, dataset: str) -> bytes:
    curves = {}
    for method in (OVLBP, CNN, FUSED, VOTED):
        margins, live = zip(*(r.against(r.pick(method), attack) for r in results), strict=True)
        curves[method.split(", ")[-1]] = np.concatenate(margins), np.concatenate(live)
    return det_plot(f"{attack} attacks, {dataset}", curves)
