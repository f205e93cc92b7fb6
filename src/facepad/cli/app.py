"""The `facepad` program."""

from importlib import import_module
from typing import Annotated

import typer

from facepad.cli.calibrate import calibrate
from facepad.cli.check import check
from facepad.cli.cross_test import cross_test
from facepad.cli.evaluate import evaluate
from facepad.cli.info import info
from facepad.cli.process import run
from facepad.cli.record import record
from facepad.cli.reproduce import reproduce
from facepad.cli.serve import serve
from facepad.cli.train import train
from facepad.cli.watch import watch
from facepad.runtime.errors import FacepadError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,  # Plain help starts twice as fast.
    pretty_exceptions_enable=False,
)
app.command()(check)
app.command()(watch)
app.command()(serve)
app.command()(record)
app.command()(train)
app.command()(evaluate)
app.command()(calibrate)
app.command()(cross_test)
app.command()(reproduce)
app.command()(info)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("facepad"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
    modules: Annotated[
        list[str] | None,
        typer.Option("--import", metavar="MODULE", help="First import a model's own parts."),
    ] = None,
) -> None:
    """Tell a live face from a photo or screen held up to an ordinary camera."""
    for module in modules or ():
        try:
            import_module(module)
        except ImportError as error:
            raise FacepadError(f"{error}; install it, or add its folder to PYTHONPATH") from error


def main() -> None:
    run(app)
