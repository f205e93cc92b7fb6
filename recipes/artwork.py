"""Count the drawings and animals that pass for a live face. No model trains on these pictures.

They come from Debian 12. Unpack these packages into one folder with `dpkg-deb -x`:
wesnoth-1.16-data, openclipart-png, tuxpaint-stamps-default, flare-game, renpy-demo and
renpy-thequestion.
"""

import argparse
from functools import partial
from pathlib import Path

from PIL import Image, ImageOps

import facepad
from facepad.model.loading import SHIPPED
from facepad.runtime.parallel import map_in_order

SETS = {
    "Battle for Wesnoth": ["usr/share/games/wesnoth/**/portraits/**/*.png"],
    "Open Clip Art": [f"usr/share/openclipart/png/{x}/**/*.png" for x in ("people", "animals")],
    "Tux Paint": ["usr/share/tuxpaint/stamps/animals/**/*.png"],
    "Flare": ["usr/share/games/flare/**/portraits/*.png"],
    "Ren'Py": [f"usr/share/games/renpy/**/{x} *.png" for x in ("eileen", "lucy", "sylvie")],
}
GROUNDS = ("white", "dimgrey")
SIZE = (512, 512)


def outcome(model: facepad.Model, path: Path) -> tuple[bool, bool]:
    """Whether a face was judged, and whether one passed, on any of the backgrounds."""
    with Image.open(path) as file:
        picture = ImageOps.contain(file.convert("RGBA"), SIZE)
    grounds = (Image.new("RGBA", picture.size, colour) for colour in GROUNDS)
    results = [model.check(Image.alpha_composite(ground, picture)) for ground in grounds]
    return any(result.score is not None for result in results), any(results)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the packages are unpacked")
    parser.add_argument("models", nargs="*", default=SHIPPED)
    args = parser.parse_args()
    for name in args.models:
        judge = partial(outcome, facepad.load(name))
        for title, patterns in SETS.items():
            paths = [p for x in patterns for p in args.folder.glob(x) if not p.is_symlink()]
            if not paths:
                parser.error(f"{args.folder} holds no {patterns[0]}")
            judged, passed = map(sum, zip(*map_in_order(judge, paths), strict=True))
            print(f"{name}, {title}: {len(paths)} pictures, {judged} judged, {passed} passed")


if __name__ == "__main__":
    main()
