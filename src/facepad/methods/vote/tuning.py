"""The 2019 paper's network, augmentation and schedule."""

from facepad.faces.aligned import View
from facepad.methods.papers.tuning import Tuning
from facepad.methods.vote.settings import Settings

VOTE_SCALE = 227 / 256
_PLAY = (1 / VOTE_SCALE - 1) / 2  # How far a crop of 227 pixels can move inside 256.
_PLACES = [(x, y) for y in (0, -1, 1) for x in (0, -1, 1)] + [(0.5, 0.5)]
_VIEWS = tuple(
    View((x * _PLAY, y * _PLAY, x * _PLAY, y * _PLAY), flip)
    for flip in (False, True)
    for x, y in _PLACES
)

VOTE = Tuning(
    backbone="timm/vgg16.tv_in1k",
    size=227,
    layers=("relu6", "relu7"),
    views=_VIEWS,
    copies=20,
    weight_decay=0.1,
)


def tuning_for(settings: Settings, networks: int = 1) -> Tuning:
    """A faithful run trains each network again, on the dev frames too."""
    return VOTE.changed_by(settings, networks * (1 + settings.faithful))
