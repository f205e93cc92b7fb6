"""Write the manifest of the corpus's webcam sources, for `facepad reproduce vote`.

It lists the single-face frames that are live or show a screen, with their model-labelled boxes.
Each source is one camera, so the protocol splits by source.
"""

import csv
from pathlib import Path

from corpus import corpus_parser, read_corpus

from facepad.runtime.files import atomic_path, refuse_overwrite


def main() -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("out", type=Path, help="the CSV file to write")
    parser.add_argument("--force", action="store_true", help="replace it if it exists")
    arguments = parser.parse_args()
    refuse_overwrite(arguments.out, arguments.force)
    with atomic_path(arguments.out) as path, path.open("w", newline="", encoding="utf-8") as text:
        rows = csv.writer(text)
        rows.writerow(["path", "label", "species", "source", "box"])
        for entry in read_corpus(arguments.lists, arguments.data.resolve()):
            is_wanted = entry.label == "bona_fide" or entry.species == "screen"
            if entry.kind == "webcam" and is_wanted and len(entry.faces) == 1:
                x, y, width, height = entry.faces[0][:4]
                box = f"{x} {y} {x + width} {y + height}"
                rows.writerow([entry.path, entry.label, entry.species, entry.source, box])


if __name__ == "__main__":
    main()
