"""What a user may change in `adapt`."""

from dataclasses import dataclass

from facepad.methods.settings import MethodSettings
from facepad.runtime.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Settings(MethodSettings):
    def __post_init__(self) -> None:
        super().__post_init__()
        if self.locator == "none":
            raise InputError("--locator none needs a --method that makes a new model")
