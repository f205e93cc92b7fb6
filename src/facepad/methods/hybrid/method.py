"""Training a `hybrid` model on a data set."""

from facepad.datasets import Dataset, with_dev_split
from facepad.methods.hybrid.classifier import Recipe, choose
from facepad.methods.hybrid.settings import COMPONENTS, Settings
from facepad.methods.hybrid.sweep import KERNELS, grid
from facepad.methods.hybrid.tuning import tuning_for
from facepad.methods.lineage import without_notes
from facepad.methods.papers.assembly import Fitted, job_for
from facepad.model.pipeline import Model


def fit(data: Dataset, settings: Settings) -> Model:
    """Choose the classifier on the dev split, then train everything on train and dev together."""
    data = with_dev_split(without_notes(data), settings.seed)
    tuning, fusion = tuning_for(settings, data.name), settings.fusion or "feature"
    counts = COMPONENTS if settings.components is None else [settings.components or None]
    kernels = [settings.kernel] if settings.kernel else KERNELS
    with job_for(settings) as job:
        recipe = Recipe.of(grid([fusion], settings.faithful, kernels, counts), tuning, job)
        train, dev = job.train_and_dev(data, settings.frames)
        margins, live = recipe.validate(train, dev)
        chosen = choose(fusion, margins, live)
        final = recipe.train([*train, *dev], to_save=True)
        fitted = Fitted(
            final.features(), final.fit(chosen), chosen.margins(margins), str(chosen), final.tuned
        )
        return job.model("hybrid", data, train, dev, fitted)
