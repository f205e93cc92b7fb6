"""The `facepad` program."""

import os
import signal
import sys
import warnings
from importlib import import_module
from io import TextIOWrapper
from typing import Annotated

import typer

from facepad.cli.calibrate import calibrate
from facepad.cli.check import check
from facepad.cli.cross_test import cross_test
from facepad.cli.evaluate import evaluate
from facepad.cli.info import info
from facepad.cli.record import record
from facepad.cli.reproduce import reproduce
from facepad.cli.serve import serve
from facepad.cli.train import train
from facepad.cli.watch import watch
from facepad.runtime.errors import FacepadError
from facepad.runtime.machine import core_count, cpu_quota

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


def _unwind(number: int, _: object) -> None:
    """End as on Ctrl-C, which removes partial and temporary files. A second signal ends at once."""
    signal.signal(number, signal.SIG_DFL)
    sys.exit(128 + number)


def _prepare_process() -> None:
    for name in ("SIGTERM", "SIGHUP"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, _unwind)
    if cpu_quota():  # PyTorch, BLAS and Numba would start a thread for each of the host's cores.
        for variable in ("OMP_NUM_THREADS", "NUMBA_NUM_THREADS"):
            os.environ.setdefault(variable, str(core_count()))


def main() -> None:
    """Run the program. Every failure exits with 2, since 1 is a verdict."""
    if isinstance(sys.stdout, TextIOWrapper):  # A name that the terminal cannot show is escaped.
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings.filterwarnings("ignore", module=r"PIL\.")  # A file's fault is on its own line.
    _prepare_process()
    try:
        app()
    except (FacepadError, OSError) as error:
        print(f"facepad: {error}", file=sys.stderr)
        sys.exit(2)
    except Exception:
        sys.excepthook(*sys.exc_info())
        sys.exit(2)
