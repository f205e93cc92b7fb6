"""The 2018 paper's Tables 5, 7, 8, 9, 12, 14 and 16, and its DET curves."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from facepad.datasets import Dataset, read_dataset, with_dev_split
from facepad.methods.hybrid import published
from facepad.methods.hybrid.classifier import ALLOWANCE, Recipe, ScoreFusion, choose, describe
from facepad.methods.hybrid.settings import COMPONENTS, Fusion, Settings
from facepad.methods.hybrid.sweep import KERNELS, Choice, grid, sweep
from facepad.methods.hybrid.tuning import tuning_for
from facepad.methods.papers.assembly import Job, job_for
from facepad.methods.papers.frames import Frame, is_live, split_frames, with_faces
from facepad.methods.papers.report import (
    Cell,
    Report,
    Table,
    count_frames,
    det_plot,
    with_missed,
)
from facepad.methods.papers.selection import loss, pooled_error
from facepad.methods.papers.timing import compare_with_float32, time_stages
from facepad.metrics import error_rates
from facepad.runtime.arrays import Floats
from facepad.runtime.errors import DataError

_CASIA = "casia-fasd"
_METHODS = {5: "MLBP alone", 7: "CNN alone", 8: "Feature-level fusion", 9: "Score-level fusion"}
_FUSIONS: dict[int, Fusion] = {5: "mlbp", 7: "cnn", 8: "feature", 9: "score"}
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

    def pick(
        self, table: int, *, on_test: bool = False, keep: Callable[[Choice], bool] = lambda _: True
    ) -> _Picked:
        margins, live = (self.test, self.test_live) if on_test else (self.dev, self.dev_live)
        kept = {choice: one for choice, one in margins.items() if keep(choice)}
        one = choose(_FUSIONS[table], kept, live, 0 if on_test else ALLOWANCE)
        return _Picked(one, one.margins(self.dev), one.margins(self.test))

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
    """One recipe, taken from the frames of each split to its margins on dev and test."""

    def __init__(self, splits: Sequence[Sequence[Frame]], recipe: Recipe) -> None:
        self.splits, self.recipe = splits, recipe
        (train, dev, self.faces), test = map(with_faces, splits), splits[-1]
        validated = recipe.validate(train, dev)
        self.final = final = recipe.train([*train, *dev])
        self.test_values = describe(self.faces, final.parts, recipe.work)
        margins = sweep(recipe.choices, final.values, final.live, self.test_values, recipe.work)
        spread = {choice: with_missed(one, test) for choice, one in margins.items()}
        self.measured = _Measured(*validated, spread, is_live(test))

    @classmethod
    def on(
        cls, dataset: Dataset, choices: Sequence[Choice], settings: Settings, among: int, job: Job
    ) -> "_Experiment":
        """`dataset` has a dev split. A quick run's steps are shared `among` some experiments."""
        recipe = Recipe.of(choices, tuning_for(settings, dataset.name, among), job)
        splits = [
            split_frames(dataset, split, job.finder, settings.frames, job.work)
            for split in ("train", "dev", "test")
        ]
        return cls(splits, recipe)

    def facts(self) -> list[str]:
        train, dev, test = self.splits
        return [
            count_frames("Train", train),
            count_frames("Validation", dev),
            count_frames("Test", test) + " Those count as rejected.",
            *([self.final.tuned.schedule] if self.final.tuned else []),
            f"Pictures a frame for PCA and the SVMs: {self.recipe.copies}. The validation frames, "
            "as they are and with simulated changes of light, choose the settings of a trial "
            "that never saw them. Everything is then trained again, on them too.",
        ]

    def costs(self) -> tuple[str, Table]:
        """What int8 changes, and Table 12, for the feature-level fusion that validation chose."""
        features, tuned, recipe = self.final.features(), self.final.tuned, self.recipe
        assert tuned
        svm = self.final.fit(self.measured.pick(8, keep=partial(_is, pca=True)).settings)
        times = published.HYBRID_TIMES
        return (
            compare_with_float32(self.faces, self.test_values, features, svm, tuned, recipe.work),
            time_stages("Table 12: time", self.faces, recipe.finder, features, svm, tuned, times),
        )


def reproduce(data: Dataset, settings: Settings) -> Report:
    if not data.split("test"):
        raise DataError(f"{data.name} has no test split; give it train and test splits")
    with job_for(settings) as job:
        return _report(with_dev_split(data, settings.seed), settings, job)


def _report(dataset: Dataset, settings: Settings, job: Job) -> Report:
    """Tables 14 and 16 are made for CASIA-FASD alone, whose subsets they are about."""
    name = dataset.name.removesuffix("-overall")
    numbers = [number for number, fusion in _FUSIONS.items() if settings.fusion in (None, fusion)]
    has_subsets = name == _CASIA and 8 in numbers
    among = 1 + has_subsets * sum(map(len, published.CASIA_SUBSETS.values()))
    choices = grid([_FUSIONS[number] for number in numbers], settings.faithful)
    experiment = _Experiment.on(dataset, choices, settings, among, job)
    measured, facts = experiment.measured, [*experiment.facts(), *dataset.notes]
    tables = [
        _summary(measured, name, numbers),
        *(_kernel_table(measured, name, number) for number in numbers),
    ]
    if 8 in numbers:
        fact, table = experiment.costs()
        facts, tables = [*facts, fact], [*tables, table]
    if settings.fusion == "mlbp" and not settings.faithful:
        tables.append(_what_matters(experiment))
    plots = _plots(measured, name, numbers)
    if has_subsets:
        del experiment  # Its features take gigabytes.
        curves, choices = {}, grid(["feature"], settings.faithful, components=COMPONENTS)
        for number, subsets in published.CASIA_SUBSETS.items():
            rows: list[dict[str, Cell]] = []
            for protocol, figures in subsets.items():
                subset = with_dev_split(read_dataset(dataset.root, _CASIA, protocol), settings.seed)
                experiment = _Experiment.on(subset, choices, settings, among, job)
                measured, tuned = experiment.measured, experiment.final.tuned
                facts += [f"The {protocol} subset. {tuned.schedule}"] if tuned else []
                del experiment, tuned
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


def _plots(measured: _Measured, name: str, numbers: Sequence[int]) -> dict[str, bytes]:
    plots = {
        plot: det_plot(
            f"{_METHODS[number]}, {name}",
            {
                "Without PCA": measured.curve(number, False),
                "With PCA": measured.curve(number, True),
            },
        )
        for plot, number in zip(PLOTS, (5, 7), strict=False)
        if number in numbers
    }
    curves = {_METHODS[number]: measured.curve(number, pca=True) for number in numbers}
    if 8 in numbers:
        curves["Fusion without PCA"] = measured.curve(8, pca=False)
    return plots | {PLOTS[2]: det_plot(name, curves)}


def _summary(measured: _Measured, name: str, numbers: Sequence[int]) -> Table:
    rows = []
    for number in numbers:
        figures = published.HYBRID.get((name, number))
        lowest = min(figures[1], key=lambda triple: triple[2]) if figures else None
        cells = measured.cells(number, partial(_is, pca=True))
        rows.append({"Method": _METHODS[number], "Published": lowest} | cells)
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
    usual, base = experiment.recipe, Choice(0.0, "polynomial", whiten=0.5)
    plain, copies = replace(base, whiten=0.0), usual.tuning.copies
    variants = {
        f"Square roots, whitening 0.5, {usual.mlbp_size} pixels": (base, usual),
        "No square roots": (replace(base, root=False), usual),
        "No whitening": (plain, usual),
        # Whitened, so many pictures make more support vectors than memory holds.
        f"The same, {copies} pictures a frame": (plain, replace(usual, copies=copies)),
        "Full whitening": (replace(base, whiten=1.0), usual),
        "224 pixels": (base, replace(usual, mlbp_size=224)),
        "128 pixels": (base, replace(usual, mlbp_size=128)),
    }
    rows = []
    for label, (choice, recipe) in variants.items():
        choices = [replace(choice, components=count) for count in COMPONENTS]
        measured = _Experiment(experiment.splits, replace(recipe, choices=choices)).measured
        rows.append({"Variant": label} | measured.cells(5))
    return Table("What matters for MLBP", f"Each row makes one change. {_CAPTION}", rows)
