"""The faces that a data set's samples hold, for training."""

from collections.abc import Iterator

from facepad.datasets import Sample
from facepad.faces.face import Face
from facepad.faces.finding import Locate
from facepad.faces.observation import observe
from facepad.media.pictures import Picture, load_picture, open_file
from facepad.media.video import open_still, sample_frames
from facepad.runtime.arrays import Pixels
from facepad.runtime.errors import DataError, InputError

FRAMES_PER_SECOND = 3


def labelled_faces(
    sample: Sample, locate: Locate | None, enough: int | None = None
) -> Iterator[tuple[Pixels, Face]]:
    """The face in a picture, or in each sampled frame of a clip, outlined as `check` would.

    Without a box, an attack frame with several faces is passed over, since one may be the live
    person who holds the attack. Without `locate`, the sample's box is the face.
    """
    try:
        for image in _frames(sample, None if sample.box_xyxy else enough):
            if face := _face(image, sample, locate):
                yield image, face
    except InputError as error:
        raise DataError(f"{sample.path}: {error}") from error


def _frames(sample: Sample, enough: int | None) -> Iterator[Pixels]:
    with open_file(sample.path) as file:
        if open_still(file):
            yield load_picture(file, enough=enough).rgb
        else:
            yield from (f.rgb for f in sample_frames(file, FRAMES_PER_SECOND, enough=enough))


def _face(image: Pixels, sample: Sample, locate: Locate | None) -> Face | None:
    if locate is None and not sample.box_xyxy:
        raise InputError("it has no box, and there is no locator to find its face")
    boxes = [sample.box_xyxy] if sample.box_xyxy else None
    seen = observe(Picture(image), locate, boxes_xyxy=boxes)
    return seen[0].face if len(seen) == 1 or (seen and sample.label == "bona_fide") else None
