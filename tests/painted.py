"""Painted people, who stand in for faces where a model is given their box."""

import cv2
import numpy as np
from PIL import Image

BOX = (16, 16, 80, 80)
DOOR, LOBBY = (-38, 0, 38), (0, 0, 0)


def shot(person, take=0, camera=DOOR, medium=None):
    """A person is a skin tone and a pattern. A screen is bluer and striped, and paper is grainy."""
    own, noise = np.random.default_rng(person), np.random.default_rng([person, take])
    pattern = cv2.resize(own.normal(0, 14, (6, 6)), (96, 96), interpolation=cv2.INTER_CUBIC)
    image = np.array([150, 120, 100]) + own.normal(0, 3, 3) + pattern[..., np.newaxis] + camera
    if medium == "screen":
        image += (-12, 0, 12) + 12 * np.sin(np.arange(96) * 2.0)[:, np.newaxis]
    elif medium == "paper":
        image += np.array([-4, 45, 4]) + noise.normal(0, 12, (96, 96, 1))
    image += noise.normal(0, 2, 3) + noise.normal(0, 1, image.shape)
    return image.clip(0, 255).astype(np.uint8)


def write_manifest(folder):
    """Four people, six times live and six times on a screen."""
    folder.mkdir(exist_ok=True)
    rows = ["path,label,subject,box"]
    for person in range(4):
        for label, medium in (("live", None), ("attack", "screen")):
            for take in range(6):
                name = f"{label}{person}-{take}.bmp"
                Image.fromarray(shot(person, take, medium=medium)).save(folder / name)
                rows.append(f"{name},{label},p{person},{' '.join(map(str, BOX))}")
    (folder / "painted.csv").write_text("\n".join(rows))
    return folder / "painted.csv"
