"""When and how a report was made."""

import shlex
import sys
from dataclasses import dataclass
from datetime import datetime
from importlib.metadata import version
from typing import Self


@dataclass(frozen=True)
class Origin:
    date: str
    version: str
    command: str
    """Empty for a report that was made from Python."""

    @classmethod
    def now(cls, command: str = "") -> Self:
        date = datetime.now().astimezone().isoformat(timespec="minutes")
        return cls(date, version("facepad"), command)

    @classmethod
    def of_this_command(cls) -> Self:
        return cls.now(shlex.join(["facepad", *sys.argv[1:]]))
