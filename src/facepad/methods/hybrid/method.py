"""Training a `hybrid` model on a data set."""

from collections.abc import Sequence

from facepad.datasets import Dataset, with_dev_split
from facepad.methods.hybrid import sweep
from facepad.methods.hybrid.classifier import (
    Training,
    best_score_fusion,
    mlbp_feature,
    tune_features,
)
from facepad.methods.hybrid.settings import COMPONENTS, Fusion, Settings
from facepad.methods.hybrid.tuning import tuning_for
from facepad.methods.lineage import without_notes
from facepad.methods.papers.assembly import Fitted, Job, job_for
from facepad.methods.papers.frames import Frame
from facepad.methods.papers.network import check_trainable
from facepad.methods.papers.selection import best
from facepad.methods.papers.tuning import Tuning
from facepad.model.pipeline import Model

_SHARES: dict[Fusion, tuple[float, ...]] = {
    "feature": sweep.FUSED_SHARES,
    "score": (0.0, 1.0),
    "mlbp": (0.0,),
    "cnn": (1.0,),
}


def fit(data: Dataset, settings: Settings) -> Model:
    """Choose the classifier on the dev split, then fit it to train and dev together."""
    data, tuning = (
        with_dev_split(without_notes(data), settings.seed),
        tuning_for(settings, data.name),
    )
    with job_for(settings) as job:
        if settings.fusion != "mlbp":
            check_trainable(tuning, job.work)
        train, dev = job.train_and_dev(data, settings.frames)
        return job.model("hybrid", data, train, dev, _fitted(train, dev, settings, tuning, job))


def _fitted(
    train: Sequence[Frame], dev: Sequence[Frame], settings: Settings, tuning: Tuning, job: Job
) -> Fitted:
    parts, tuned = {sweep.MLBP: mlbp_feature(job.finder)}, None
    if settings.fusion != "mlbp":
        parts, tuned = tune_features(train, job.finder, tuning, job.work)
    if settings.fusion == "cnn":
        del parts[sweep.MLBP]
    training = Training.of(train, dev, parts, tuning, job.work)
    margins = training.validate(_choices(settings), job.work)
    if settings.fusion == "score":
        fusion = best_score_fusion(margins, training.dev_live)
        return Fitted(parts, training.fit(fusion), fusion.margins(margins), str(fusion), tuned)
    choice = best(margins, training.dev_live)
    return Fitted(parts, training.fit(choice), margins[choice], str(choice), tuned)


def _choices(settings: Settings) -> list[sweep.Choice]:
    counts = COMPONENTS if settings.components is None else [settings.components or None]
    kernels = [settings.kernel] if settings.kernel else sweep.KERNELS
    return sweep.grid(_SHARES[settings.fusion], kernels, counts)
