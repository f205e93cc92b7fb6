"""Check a real portrait and a simulated recapture of it, or the files named, and annotate them."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from skimage.data import astronaut

import facepad
from facepad.training.recapture import simulate_recapture

OUTPUT = "demo-output"


def write_pictures(folder: Path) -> list[str]:
    """NASA's public-domain portrait of Eileen Collins, as it is and as if shown on a screen."""
    portrait = astronaut()
    box = facepad.check(portrait).faces[0].box_xyxy
    pictures = {
        "portrait.png": portrait,
        "simulated-recapture.png": simulate_recapture(portrait, box, np.random.default_rng(3)),
    }
    for name, pixels in pictures.items():
        Image.fromarray(pixels).save(folder / name)
    return list(pictures)


def main() -> int:
    command = [sys.executable, "-m", "facepad", "check", "--annotate", Path.cwd() / OUTPUT]
    with tempfile.TemporaryDirectory() as folder:
        files = sys.argv[1:] or write_pictures(Path(folder))
        status = subprocess.call([*command, *files], cwd=None if sys.argv[1:] else folder)
    if status not in (0, 1):  # 1 only says that some input was not bona fide.
        return status
    print(f"Annotated copies are in {OUTPUT}/")
    return 0


if __name__ == "__main__":
    sys.exit(main())
