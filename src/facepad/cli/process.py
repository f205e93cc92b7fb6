"""The process that a command runs in: its signals, threads and exit status."""

import os
import signal
import sys
import warnings
from collections.abc import Callable
from io import TextIOWrapper

from facepad.runtime.errors import FacepadError
from facepad.runtime.machine import core_count, cpu_quota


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


def run(program: Callable[[], object]) -> None:
    """Run the program. Every failure exits with 2, since 1 is a verdict."""
    if isinstance(sys.stdout, TextIOWrapper):  # A name that the terminal cannot show is escaped.
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings.filterwarnings("ignore", module=r"PIL\.")  # A file's fault is on its own line.
    _prepare_process()
    try:
        program()
    except (FacepadError, OSError) as error:
        print(f"facepad: {error}", file=sys.stderr)
        sys.exit(2)
    except Exception:
        sys.excepthook(*sys.exc_info())
        sys.exit(2)
