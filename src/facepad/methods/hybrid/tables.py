"""The 2018 paper's Tables 5, 7, 8, 9, 12, 14 and 16, and its DET curves."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from facepad.classifiers.linear import Features
from facepad.datasets import Dataset, read_dataset, with_dev_split
from facepad.methods.hybrid import classifier, published
from facepad.methods.hybrid.classifier import ScoreFusion, Training
from facepad.methods.hybrid.settings import COMPONENTS, Settings
from facepad.methods.hybrid.sweep import (
    FUSED_SHARES,
    KERNELS,
    MLBP,
    Choice,
    grid,
    sweep,
)
from facepad.methods.hybrid.tuning import tuning_for
from facepad.methods.papers.assembly import job_for
from facepad.methods.papers.cache import Work
from facepad.methods.papers.frames import Finder, Frame, is_live, split_frames, with_faces
from facepad.methods.papers.network import check_trainable
from facepad.methods.papers.report import (
    Cell,
    Report,
    Table,
    count_frames,
    det_plot,
    with_missed,
)
from facepad.methods.papers.selection import best, loss, pooled_error
from facepad.methods.papers.timing import compare_with_float32, time_stages
from facepad.methods.papers.tuning import Tuning
from facepad.metrics import error_rates
from facepad.runtime.arrays import Floats
from facepad.runtime.errors import DataError

_CASIA = "casia-fasd"
_METHODS = {5: "MLBP alone", 7: "CNN alone", 8: "Feature-level fusion", 9: "Score-level fusion"}
_SHARES = {5: (0.0,), 7: (1.0,), 8: FUSED_SHARES, 9: (0.0, 1.0)}
_CAPTION = "APCER / BPCER / ACER in percent on the test split, with the attacks pooled."
_VALIDATED, _BEST = "Chosen on validation", "Best on test"
PLOTS = ("det-mlbp.png", "det-cnn.png", "det-hybrid.png", "det-subsets.png")


@dataclass(frozen=True)
class _Picked:
    """The settings that one split liked best, and the margins that they give on each."""

    settings: Choice | ScoreFusion
    dev: Floats
    test: Floats


@dataclass(frozen=True)
class _Measured:
    """Each choice's margins. Those on test cover every test frame, with a face or not."""

    dev: dict[Choice, Floats]
    dev_live: NDArray[np.bool_]
    test: dict[Choice, Floats]
    test_live: NDArray[np.bool_]

    @classmethod
    def of(
        cls,
        choices: Sequence[Choice],
        training: Training,
        frames: Sequence[Frame],
        values: Features,
        work: Work,
    ) -> "_Measured":
        dev = training.validate(choices, work)
        test = sweep(choices, training.values, training.live, values, work)
        spread = {choice: with_missed(margins, frames) for choice, margins in test.items()}
        return cls(dev, training.dev_live, spread, is_live(frames))

    def pick(
        self, table: int, *, on_test: bool = False, keep: Callable[[Choice], bool] = lambda _: True
    ) -> _Picked:
        margins, live = (self.test, self.test_live) if on_test else (self.dev, self.dev_live)
        kept = {c: m for c, m in margins.items() if c.cnn_share in _SHARES[table] and keep(c)}
        if table == 9:
            fusion = classifier.best_score_fusion(kept, live)
            return _Picked(fusion, fusion.margins(self.dev), fusion.margins(self.test))
        choice = best(kept, live)
        return _Picked(choice, self.dev[choice], self.test[choice])

    def cells(self, table: int, keep: Callable[[Choice], bool] = lambda _: True) -> dict[str, Cell]:
        chosen, ceiling = self.pick(table, keep=keep), self.pick(table, on_test=True, keep=keep)
        return {
            _VALIDATED: self._rates(chosen.test),
            "Its settings": str(chosen.settings),
            "Its validation ACER": 100 * pooled_error(chosen.dev, self.dev_live),
            "Its validation loss": loss(chosen.dev, self.dev_live),
            _BEST: self._rates(ceiling.test),
            "Best settings": str(ceiling.settings),
        }

    def curve(self, table: int, pca: bool) -> tuple[Floats, NDArray[np.bool_]]:
        return self.pick(table, keep=partial(_is, pca=pca)).test, self.test_live

    def _rates(self, margins: Floats) -> tuple[float, float, float]:
        rates = error_rates(margins[self.test_live], margins[~self.test_live], 0.0)
        return 100 * rates.apcer_pooled, 100 * rates.bpcer, 100 * rates.hter


def _is(choice: Choice, pca: bool, kernel: str | None = None) -> bool:
    return bool(choice.components) == pca and kernel in (None, choice.kernel)


class _Experiment:
    """One data set, taken from its files to the features of every split."""

    def __init__(
        self, dataset: Dataset, finder: Finder, settings: Settings, networks: int, work: Work
    ) -> None:
        self.dataset = dataset = with_dev_split(dataset, settings.seed)
        self.tuning = tuning_for(settings, dataset.name, networks)
        self.finder, self.work = finder, work
        self.train, self.dev, self.test = (
            split_frames(dataset, split, finder, settings.frames, work)
            for split in ("train", "dev", "test")
        )
        parts, self.tuned = classifier.tune_features(self.train, finder, self.tuning, work)
        self.training = Training.of(self.train, self.dev, parts, self.tuning, work)
        self.test_values = classifier.describe(with_faces(self.test), parts, work)

    def measure(self, choices: Sequence[Choice]) -> _Measured:
        return _Measured.of(choices, self.training, self.test, self.test_values, self.work)

    def measure_mlbp(self, choices: Sequence[Choice], size: int, tuning: Tuning) -> _Measured:
        parts = {MLBP: classifier.mlbp_feature(self.finder, size)}
        training = Training.of(self.train, self.dev, parts, tuning, self.work)
        values = classifier.describe(with_faces(self.test), parts, self.work)
        return _Measured.of(choices, training, self.test, values, self.work)

    def facts(self) -> list[str]:
        return [
            count_frames("Train", self.train),
            count_frames("Validation", self.dev),
            count_frames("Test", self.test) + " Those count as rejected.",
            self.tuned.schedule,
            f"PCA and the SVMs fit {self.tuning.classifier_copies} pictures a frame. The "
            "validation frames, as they are and with simulated changes of light, choose their "
            "settings and then join their training data. The network never trains on them.",
        ]


def reproduce(data: Dataset, settings: Settings) -> Report:
    with job_for(settings) as job:
        return _report(data, job.finder, settings, job.work)


def _report(dataset: Dataset, finder: Finder, settings: Settings, work: Work) -> Report:
    """Tables 14 and 16 are made for CASIA-FASD alone, whose subsets they are about."""
    if not dataset.split("test"):
        raise DataError(f"{dataset.name} has no test split; give it train and test splits")
    name = dataset.name.removesuffix("-overall")
    networks = 1 + sum(map(len, published.CASIA_SUBSETS.values())) if name == _CASIA else 1
    check_trainable(tuning_for(settings, dataset.name), work)
    experiment = _Experiment(dataset, finder, settings, networks, work)
    measured = experiment.measure(grid([0.0, 1.0, *FUSED_SHARES]))

    parts, faces = experiment.training.parts, with_faces(experiment.test)
    svm = experiment.training.fit(measured.pick(8, keep=partial(_is, pca=True)).settings)
    facts = [
        *experiment.facts(),
        compare_with_float32(faces, experiment.test_values, parts, svm, experiment.tuned, work),
        *experiment.dataset.notes,
    ]
    tables = [
        _summary(measured, name),
        *(_kernel_table(measured, name, number) for number in _METHODS),
        time_stages(
            "Table 12: time", faces, finder, parts, svm, experiment.tuned, published.HYBRID_TIMES
        ),
        _what_matters(experiment),
    ]
    fused = {_METHODS[number]: measured.curve(number, pca=True) for number in _METHODS}
    plots = {
        plot: det_plot(
            f"{_METHODS[number]}, {name}",
            {
                "Without PCA": measured.curve(number, False),
                "With PCA": measured.curve(number, True),
            },
        )
        for plot, number in zip(PLOTS, (5, 7), strict=False)
    }
    plots[PLOTS[2]] = det_plot(name, fused | {"Fusion without PCA": measured.curve(8, pca=False)})
    if name == _CASIA:
        del experiment  # Its features take gigabytes.
        curves = {}
        for number, subsets in published.CASIA_SUBSETS.items():
            rows: list[dict[str, Cell]] = []
            for protocol, figures in subsets.items():
                subset = read_dataset(dataset.root, _CASIA, protocol)
                measured, schedule = _measure_subset(subset, finder, settings, networks, work)
                facts.append(f"The {protocol} subset. {schedule}")
                curves[protocol] = measured.curve(8, pca=True)
                rows += [
                    {
                        "Subset": protocol,
                        "Kernel": kernel,
                        "Published": figure,
                        **measured.cells(8, partial(_is, pca=True, kernel=kernel)),
                    }
                    for kernel, figure in zip(KERNELS, figures, strict=True)
                ]
            kind = "quality" if number == 14 else "attack"
            tables.append(Table(f"Table {number}: by {kind}", _CAPTION, rows))
        plots[PLOTS[3]] = det_plot(f"subsets of {name}", curves)
    return Report(f"hybrid on {dataset.name}", facts, tables, plots)


def _measure_subset(
    subset: Dataset, finder: Finder, settings: Settings, networks: int, work: Work
) -> tuple[_Measured, str]:
    experiment = _Experiment(subset, finder, settings, networks, work)
    return experiment.measure(grid(FUSED_SHARES, components=COMPONENTS)), experiment.tuned.schedule


def _summary(measured: _Measured, name: str) -> Table:
    rows = []
    for number, method in _METHODS.items():
        figures = published.HYBRID.get((name, number))
        lowest = min(figures[1], key=lambda triple: triple[2]) if figures else None
        cells = measured.cells(number, partial(_is, pca=True))
        rows.append({"Method": method, "Published": lowest} | cells)
    return Table("Summary", f"With PCA, and the kernel as one more setting. {_CAPTION}", rows)


def _kernel_table(measured: _Measured, name: str, number: int) -> Table:
    figures = published.HYBRID.get((name, number))
    rows = [
        {"PCA": "yes" if pca else "no", "Kernel": kernel, "Published": figures and figures[pca][at]}
        | measured.cells(number, partial(_is, pca=pca, kernel=kernel))
        for pca in (False, True)
        for at, kernel in enumerate(KERNELS)
    ]
    return Table(f"Table {number}: {_METHODS[number]}", _CAPTION, rows)


def _what_matters(experiment: _Experiment) -> Table:
    """MLBP with the paper's best kernel, changing one thing that the paper leaves unsaid."""
    usual, size = experiment.tuning, classifier.MLBP_SIZE
    base = Choice(0.0, "polynomial", whiten=0.5)
    variants = {
        "Square roots, whitening 0.5, 224 pixels": (base, size, usual),
        "No square roots": (replace(base, root=False), size, usual),
        "No whitening": (replace(base, whiten=0.0), size, usual),
        "Full whitening": (replace(base, whiten=1.0), size, usual),
        "No augmentation": (base, size, replace(usual, classifier_copies=1)),
        "128 pixels": (base, 128, usual),
        "64 pixels": (base, 64, usual),
    }
    rows = []
    for label, (choice, side, tuning) in variants.items():
        choices = [replace(choice, components=count) for count in COMPONENTS]
        rows.append({"Variant": label} | experiment.measure_mlbp(choices, side, tuning).cells(5))
    return Table(
        "What matters for MLBP", f"Each row changes the first in one way. {_CAPTION}", rows
    )
