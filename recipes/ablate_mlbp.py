"""Does adding the 2018 paper's MLBP classifier to `default` lower its errors on unseen cameras?"""

from pathlib import Path

import numpy as np
from benchmark import FOLDS, read_benchmark, webcam_rates
from corpus import corpus_parser

import facepad
from facepad.classifiers.svm import Kernel
from facepad.cli.common import track
from facepad.faces.crops import WindowCrop
from facepad.faces.face import Face
from facepad.features.feature import Feature
from facepad.features.lbp import Mlbp
from facepad.media.pictures import read_picture
from facepad.training.pca import fit_pca, fit_scaling
from facepad.training.svm import fit_svm

MLBP = Feature(WindowCrop(1.0, 224), Mlbp())
WEIGHTS = (0, 0.5, 1, 2)


def main() -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("work", type=Path, help="the folder that liveness.py filled")
    args = parser.parse_args()
    models = {fold: facepad.load(args.work / f"default-without-{fold}.facepad") for fold in FOLDS}
    benchmark = read_benchmark(args.lists, args.data)
    cases = [case for case in benchmark if case.entry.kind == "webcam" and case.entry.faces]
    vectors, deep = [], []
    for case in track(cases, "Extracting"):
        image, (x, y, w, h) = read_picture(case.entry.path), case.entry.faces[0][:4]
        face, model = Face((x, y, x + w, y + h)), models[case.entry.fold]
        vectors.append(MLBP(image, face)[0])
        deep.append(model.classifier.margin(model.features_of(image, face))[0])

    mlbp, live = np.array(vectors), np.array([case.live for case in cases])
    texture = np.zeros(len(cases))
    for fold in FOLDS:
        held = np.array([case.entry.fold == fold for case in cases])
        training = {"mlbp": mlbp[~held]}
        pca = fit_pca(fit_scaling(training, {"mlbp": 1}, ["mlbp"]), training, 310)
        svm = fit_svm(pca.projection(310, 0.5), training, live[~held], Kernel("rbf", 1.0))
        texture[held] = svm.margin({"mlbp": mlbp[held]})
    systems = {f"default + {w} x MLBP": np.array(deep) + w * texture for w in WEIGHTS}
    for name, margin in (systems | {"MLBP alone": texture}).items():
        print(f"{name}: webcam ACER {webcam_rates(cases, margin >= 0)['ACER']:.2%}")


if __name__ == "__main__":
    main()
