"""Put the measured errors in the models' cards, and the models in the package."""

import argparse
import json
from pathlib import Path

from measure import RESULTS
from msgspec.structs import replace

import facepad
from facepad.model.card import Measurement
from facepad.model.loading import SHIPPED, WEIGHTS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="the folder with the trained models")
    parser.add_argument("--only-open", action="store_true", help="leave the other two as they are")
    args, results = parser.parse_args(), json.loads(RESULTS.read_text())
    for name in ["open"] if args.only_open else SHIPPED:
        model = facepad.load(args.work / f"{name}.facepad")
        measured = [
            Measurement(f"development figure, unseen webcams, strictness {strictness}", rates)
            for strictness, rates in results[name]["strictness"].items()
        ]
        nuaa = "development figure, NUAA test split, largest face"
        measured.append(Measurement(nuaa, results[name]["nuaa"]))
        card = replace(model.card, measured=tuple(measured))
        replace(model, card=card).save(WEIGHTS / f"{name}.facepad")


if __name__ == "__main__":
    main()
