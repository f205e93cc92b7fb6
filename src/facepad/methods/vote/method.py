"""Training a `vote` model on a data set."""

import numpy as np

from facepad.datasets import Dataset, with_dev_split
from facepad.methods.lineage import without_notes
from facepad.methods.papers.assembly import Fitted, job_for
from facepad.methods.papers.frames import is_live
from facepad.methods.papers.network import check_trainable
from facepad.methods.papers.selection import best
from facepad.methods.vote import matching
from facepad.methods.vote.settings import Settings
from facepad.methods.vote.tuning import tuning_for
from facepad.model.pipeline import Model


def fit(data: Dataset, settings: Settings) -> Model:
    """Choose the matchers on the dev split, then keep train and dev together as the gallery."""
    data, tuning = with_dev_split(without_notes(data), settings.seed), tuning_for(settings)
    with job_for(settings) as job:
        check_trainable(tuning, job.work)
        train, dev = job.train_and_dev(data, settings.frames)
        frames = [*train, *dev]
        live, rows = is_live(frames), np.arange(len(frames))
        known, queries = rows[: len(train)], rows[len(train) :]
        matchers, tuned = matching.network_matchers(frames, known, job.finder, tuning, job.work)
        geometries = {matching.OVLBP: matching.geometries(settings.faithful)}
        hand_made = matching.hand_made_matchers(frames, geometries, job.finder, job.work)
        searched = matching.search(matchers + hand_made, known, queries, live)
        margins = matching.of_method(searched, matching.VOTED)
        chosen = best(margins, live[queries])
        if settings.faithful:
            matchers, tuned = matching.network_matchers(frames, rows, job.finder, tuning, job.work)
    final = chosen.using(matchers + hand_made).fit(rows, live)
    fitted = Fitted(*final, margins[chosen], str(chosen), tuned)
    return job.model("vote", data, train, dev, fitted)
