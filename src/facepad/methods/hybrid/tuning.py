"""The 2018 paper's network, augmentation and schedule."""

from dataclasses import replace

from facepad.faces.aligned import View
from facepad.methods.hybrid.settings import Settings
from facepad.methods.papers.tuning import Tuning

_CONTEXT = 2.0  # Takes in the edges of a print, which carry over to a new session.
_SHIFT = 0.04
# Along one axis: as it is, shifted either way, cropped, and widened (so the face is scaled down).
_MOVES = ((0.0, 0.0), (-_SHIFT, -_SHIFT), (_SHIFT, _SHIFT), (_SHIFT, -_SHIFT), (-_SHIFT, _SHIFT))
_VIEWS = tuple(View((x[0], y[0], x[1], y[1])) for y in _MOVES for x in _MOVES)

HYBRID = Tuning(
    backbone="timm/vgg19.tv_in1k",
    size=224,
    layers=("fc7",),
    views=_VIEWS,
    copies=25,
    weight_decay=1e-4,
    drop_every=2,
)


def tuning_for(settings: Settings, dataset: str, experiments: int = 1) -> Tuning:
    """Each of a run's `experiments` trains two networks: a trial one, and the final one."""
    papers = replace(HYBRID, copies=_copies(dataset))
    tuning = papers if settings.faithful else replace(papers, relit=True, context=_CONTEXT)
    return tuning.changed_by(settings, 2 * experiments)


def _copies(dataset: str) -> int:
    """The paper's Tables 4, 13 and 15 for CASIA-FASD and its subsets, and else Table 3's."""
    if dataset in ("casia-fasd", "casia-fasd-overall"):
        return 2
    return 4 if dataset.startswith("casia-fasd-") else HYBRID.copies
