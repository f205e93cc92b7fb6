"""Which verdicts of `default` change because DINOv2 mostly sees one view, and not always both?"""

from collections import Counter
from collections.abc import Iterable, Iterator

from benchmark import read_benchmark
from changes import DISGUISES
from corpus import corpus_parser
from store import labelled_shot

import facepad
from facepad.classifiers.fusion import Cascade
from facepad.cli.common import track
from facepad.faces.observation import observe
from facepad.media.pictures import Picture, load_picture
from facepad.runtime.arrays import evenly, sigmoid
from facepad.runtime.errors import InputError

DISGUISED = 300
Labelled = tuple[Picture, bool]


def compare(model: facepad.Model, pictures: Iterable[Labelled]) -> Counter[str]:
    """Counts of the largest faces that pass the gate, by how far they get and what changes."""
    small, counts = model.classifier, Counter[str]()
    if not (isinstance(small, Cascade) and isinstance(large := small.second, Cascade)):
        raise InputError(f"{model.card.name} does not end in two stages, as default does")
    for picture, live in pictures:
        for seen in observe(picture, model.locator, model.gate, most=1):
            if seen.flaws or seen.face is None:
                continue
            counts["faces"] += 1
            features = model.features_of(picture.rgb, seen.face)
            if not small.low < small.first.margin(features).item() < small.high:
                continue
            counts["reach DINOv2"] += 1
            counts["need both views"] += (
                large.low < large.first.margin(features).item() < large.high
            )
            one, both = (sigmoid(part.margin(features)).item() for part in (large, large.second))
            for name, threshold in model.thresholds.items():
                if (passes := one >= threshold.value) != (both >= threshold.value):
                    kind, change = "live" if live else "attack", "passed" if passes else "refused"
                    counts[f"{kind} newly {change} at {name}"] += 1
    return counts


def main() -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("--model", default="default", help="or a file that liveness.py wrote")
    args = parser.parse_args()
    model = facepad.load(args.model)
    stills = [case for case in read_benchmark(args.lists, args.data) if case.entry.faces]

    def never_trained_on() -> Iterator[Labelled]:
        for case in track([one for one in stills if one.entry.rights == "test_only"], "Checking"):
            yield load_picture(case.entry.path, enough=model.enough_pixels), case.live

    def disguised() -> Iterator[Labelled]:
        attacks = [one.entry for one in stills if not one.live and one.entry.kind == "webcam"]
        for image, face in map(labelled_shot, track(evenly(attacks, DISGUISED), "Disguising")):
            for change in DISGUISES.values():
                yield Picture(change(image, face.box_xyxy)[0]), False

    print("Never trained on:", dict(compare(model, never_trained_on())), flush=True)
    print("The webcams' attacks, changed:", dict(compare(model, disguised())))


if __name__ == "__main__":
    main()
