"""Time `facepad evaluate --scores` on a generated file of a million rows."""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

ROWS = 1_000_000
SPECIES = ("", "print", "screen", "mask")


def main() -> None:
    random = np.random.default_rng(0)
    kinds = random.integers(len(SPECIES), size=ROWS)
    scores = random.normal(np.where(kinds == 0, 2, -2), 1.2)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "generated.csv")
        with path.open("w") as file:
            file.write("claimed_id,test_label,is_bonafide,attack_type,score\n")
            for row, (kind, score) in enumerate(zip(kinds, scores, strict=True)):
                file.write(f"s{row % 5000},dir/{row}.jpg,{kind == 0},{SPECIES[kind]},{score}\n")
        options = ["--scores", str(path), "--threshold", "0", "--out", folder]
        subprocess.run([sys.executable, "-m", "facepad", "evaluate", *options], check=True)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"{used.ru_utime + used.ru_stime:.1f} s of CPU, {used.ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    main()
