"""Make a facepad model of Silent-Face's two networks.

usage: python examples/silent_face.py FOLDER OUT.facepad

FOLDER holds MiniFASNetV2.onnx and MiniFASNetV1SE.onnx: ONNX exports of the two networks in
minivision-ai/Silent-Face-Anti-Spoofing. The file that this writes holds their weights.
"""

import sys
from pathlib import Path

import facepad

WINDOWS = {"MiniFASNetV2.onnx": 2.7, "MiniFASNetV1SE.onnx": 4.0}


def silent_face(folder: Path) -> facepad.Model:
    """Each network takes unscaled BGR values, and gives logits of three classes: 1 is live."""
    networks = [
        facepad.from_onnx(
            folder / name,
            window=window,
            square=True,  # As the boxes of Silent-Face's own detector are.
            color="bgr",
            mean=0,
            std=1,
            live=1,
            output="logits",
            terms=["Silent-Face-Anti-Spoofing is under Apache-2.0."],
        )
        for name, window in WINDOWS.items()
    ]
    return facepad.average(*networks, name="silent-face")


if __name__ == "__main__":
    if len(sys.argv) != 3 or Path(sys.argv[2]).exists():
        sys.exit(f"{__doc__}\nOUT.facepad must not exist yet.")
    try:
        silent_face(Path(sys.argv[1])).save(sys.argv[2])
    except facepad.FacepadError as error:
        sys.exit(str(error))
    print(f"Saved {sys.argv[2]}")
