"""The `facepad` program's entry."""

import atexit
import gc
import os
import sys
from functools import partial

from facepad.cli.process import run


def main() -> None:
    """Checking one file is mostly start-up, a quarter of which is Typer's parser."""
    atexit.register(gc.freeze)  # The exit need not look for garbage.
    words = [word for word in sys.argv[2:] if word != "--json"]
    model = "default"
    if words.count("--model") == 1 and (at := words.index("--model")) < len(words) - 1:
        model, words = words[at + 1], words[:at] + words[at + 2 :]
    if sys.argv[1:2] == ["check"] and len(words) == 1 and _is_plain(words[0], model):
        run(partial(_check_one, words[0], model, "--json" in sys.argv))
    else:
        from facepad.cli.app import app

        run(app)


def _is_plain(file: str, model: str) -> bool:
    return not (file.startswith("-") or model.startswith("-")) and os.path.isfile(file)  # noqa: PTH113


def _check_one(file: str, model: str, as_json: bool) -> None:
    try:
        gc.disable()  # Imports make no garbage.
        import typer

        import facepad.workflows.batch  # noqa: F401
        from facepad.cli.check import check

        gc.freeze()
        gc.enable()
        try:
            check([file], model, as_json)
        except typer.Exit as status:
            sys.exit(status.exit_code)
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
