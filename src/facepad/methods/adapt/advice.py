"""What is wrong with, or missing from, the data that a model is adapted on."""

from collections.abc import Iterator

from facepad.methods.adapt.correction import SURE, Correction
from facepad.methods.adapt.observations import MOST_FILES, Observations, Seen
from facepad.methods.lineage import count_faces
from facepad.metrics import auc
from facepad.model.results import ADVICE
from facepad.runtime.errors import DataError

LEAST_FACES = 20
ENOUGH_FACES = 100
ENOUGH_PEOPLE = 3
_SWAPPED_AUC = 0.2


def counts(faces: Observations) -> str:
    return count_faces(int(faces.live.sum()), int(faces.attack.sum()))


def refuse_unusable(seen: Seen, name: str) -> None:
    faces = seen.faces
    if min(faces.live.sum(), faces.attack.sum()) < LEAST_FACES:
        raise DataError(
            f"too little data: {name} has {counts(faces)} that can be used, and adapting needs "
            f"{LEAST_FACES} of each, better {ENOUGH_FACES}. {' '.join(_left_out(seen))}".strip()
        )
    if auc(faces.margins[faces.live], faces.margins[faces.attack]) < _SWAPPED_AUC:
        raise DataError(
            f"the base model scores the attacks in {name} far above its bona fide faces, "
            "so the labels seem to be swapped; check the folders"
        )


def advice(seen: Seen) -> Iterator[str]:
    """One note for each thing that the user should know or could improve."""
    faces = seen.faces
    yield from _left_out(seen)
    if seen.thinned:
        yield (
            f"Only part of the data was read: of each class, {MOST_FILES:,} evenly spaced files, "
            f"and {MOST_FILES:,} frames from the starts of its clips."
        )
    if min(faces.live.sum(), faces.attack.sum()) < ENOUGH_FACES:
        yield f"Little data: {counts(faces)}. Record {ENOUGH_FACES} or more of each."
    people, shown = (
        {row.sample.subject for row in faces.where(side).rows} - {""}
        for side in (faces.live, faces.attack)
    )
    if len(people) < ENOUGH_PEOPLE:
        yield (
            f"Too few people: {len(people)} named among the bona fide faces. With fewer than "
            f"{ENOUGH_PEOPLE}, expect less gain for people who were not recorded."
        )
    if people and shown and not people & shown:
        yield "No attack shows a person who was recorded live. Record attacks on the same people."
    if len({row.sample.species for row in faces.where(faces.attack).rows}) == 1:
        yield "There is one kind of attack, so nothing was measured on others. Record more kinds."


def overruling(correction: Correction, threshold: float) -> Iterator[str]:
    """A note for each class whose sure verdicts the correction may change."""
    if correction.low < threshold - SURE:
        yield (
            "The base model took some of your live faces for attacks with confidence, so such "
            "verdicts can now be overruled. Record every kind of attack that matters to you."
        )
    if correction.high > threshold + SURE:
        yield (
            "The base model took some of your attacks for live faces with confidence, so such "
            "verdicts can now be overruled. Try the model on people who were not recorded."
        )


def _left_out(seen: Seen) -> Iterator[str]:
    causes = [
        f"files with no face, or attacks with several: {count:,}"
        if reason == "no_face"
        else f"{reason} ({ADVICE[reason]}): {count:,}"
        for reason, count in seen.left_out.most_common()
    ]
    if causes:
        yield f"Left out: {'; '.join(causes)}."
