"""A folder whose report is replaced as a whole, and whose other files are left alone."""

import hashlib
import io
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from facepad.runtime.errors import InputError
from facepad.runtime.files import PRIVATE, USUAL, atomic_path, atomic_write, prepare_outputs

_RECEIPTS = ".facepad-report"


@dataclass(frozen=True)
class ReportFolder:
    """A hidden list of digests tells the files that facepad wrote, and nobody has since changed."""

    path: Path
    may_write: Callable[[str], bool]
    """Whether the report could hold a file of this name."""
    force: bool = False
    also_stale: Callable[[str], bool] = lambda name: False
    """Whether an earlier report's file of some other name is outdated by this report."""

    def prepare(self, inputs: Iterable[Path]) -> None:
        """Before the long work, stop if the report cannot be written without a loss."""
        entries = self.path.resolve().glob("*")
        at_risk = [self.path / entry.name for entry in entries if self.may_write(entry.name)]
        prepare_outputs(self.path, at_risk, inputs)
        self._protect(at_risk, self._own())

    def write(self, contents: Mapping[str, bytes], private: Collection[str] = ()) -> None:
        """Replace the earlier report once all `contents` are written, and delete the rest of it.

        Only the owner may read the files named in `private`.
        """
        old = self._own()
        self._protect((self.path / name for name in contents), old)
        new = {name: _receipt(name, io.BytesIO(content)) for name, content in contents.items()}
        with ExitStack() as together:
            for name, content in contents.items():
                mode = PRIVATE if name in private else USUAL
                together.enter_context(atomic_path(self.path / name, mode)).write_bytes(content)
            self._record([*old.values(), *new.values()])  # Both, in case the process dies now.
        for name in old.keys() - new.keys():
            if self.may_write(name) or self.also_stale(name):
                (self.path / name).unlink(missing_ok=True)
                del old[name]
        self._record((old | new).values())

    def _protect(self, paths: Iterable[Path], own: Collection[str]) -> None:
        for path in paths:
            if path.is_dir():
                raise InputError(f"{path} is a folder, and the report needs its name")
            if path.exists() and path.name not in own and not self.force:
                raise InputError(
                    f"{path} is not part of facepad's last report there, or was changed since; "
                    "choose another folder, or pass --force to replace it"
                )

    def _own(self) -> dict[str, str]:
        """The receipt of each file that still matches it, by name."""
        listing = self.path / _RECEIPTS
        receipts = listing.read_text("ascii", "replace").splitlines() if listing.exists() else []
        names = {receipt.partition("  ")[2] for receipt in receipts}
        own = {}
        for entry in self.path.glob("*"):
            if entry.name in names and entry.is_file():
                with entry.open("rb") as file:
                    receipt = _receipt(entry.name, file)
                if receipt in receipts:
                    own[entry.name] = receipt
        return own

    def _record(self, receipts: Iterable[str]) -> None:
        with atomic_write(self.path / _RECEIPTS) as file:
            file.write("".join(f"{receipt}\n" for receipt in receipts).encode())


def _receipt(name: str, file: io.BytesIO | io.BufferedReader) -> str:
    return f"{hashlib.file_digest(file, 'sha256').hexdigest()}  {name}"
