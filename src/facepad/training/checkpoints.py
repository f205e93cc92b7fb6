"""The saved state of a training run."""

import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch

from facepad.runtime.errors import InputError
from facepad.runtime.files import atomic_write


@dataclass
class Checkpoint:
    """A file that is rewritten every `seconds`, and at the last step."""

    path: Path
    seconds: float
    _saved_at: float = field(default_factory=time.monotonic)

    def read(self) -> dict[str, Any] | None:
        if not self.path.exists():
            return None
        try:
            state: dict[str, Any] = torch.load(self.path, map_location="cpu", weights_only=True)
        except Exception as error:  # torch.load raises whatever its readers do.
            raise InputError(f"the checkpoint {self.path} is damaged; delete it") from error
        return state

    def save_if_due(self, is_last: bool, **state: Any) -> None:
        if is_last or time.monotonic() - self._saved_at > self.seconds:
            with atomic_write(self.path) as file:
                try:
                    torch.save(state, file)
                except RuntimeError as error:  # PyTorch wraps a full disk's OSError in this.
                    raise error.__context__ or error from None
            self._saved_at = time.monotonic()
