"""The options of `train` and `reproduce`, which are made from the methods' settings."""

import inspect
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, TypeVar

import typer

from facepad.methods import Method
from facepad.methods.settings import Option, flag, options_of
from facepad.runtime.errors import InputError

Command = TypeVar("Command", bound=Callable[..., None])


class MethodOptions:
    """The fields that `methods` offer in one command."""

    def __init__(self, methods: Mapping[str, Method], command: Literal["train", "reproduce"]):
        self.methods = methods
        self._kinds: dict[str, Any] = {}
        self._takers: dict[str, dict[str, Option]] = defaultdict(dict)
        for name, method in methods.items():
            for field, (kind, option) in options_of(method.Settings).items():
                if option.only in (None, command):
                    self._kinds[field] = kind
                    self._takers[field][name] = option

    def added_to(self, command: Command) -> Command:
        """Show Typer the options in place of the command's `**options`."""
        signature = inspect.signature(command)
        parameters = [*list(signature.parameters.values())[:-1], *map(self._parameter, self._kinds)]
        command.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {one.name: one.annotation for one in parameters}
        return command

    def given(self, method: str, options: Mapping[str, Any]) -> dict[str, Any]:
        """Those that the user set. One that `method` would pass over is a mistake."""
        given = {field: value for field, value in options.items() if value is not None}
        for field in given:
            if method not in (takers := self._takers[field]):
                raise InputError(
                    f"{flag(field)} needs the method {' or '.join(takers)}, not {method}"
                )
        return given

    def _parameter(self, field: str) -> inspect.Parameter:
        metavar = next(iter(self._takers[field].values())).metavar
        option = typer.Option(flag(field), help=self._help(field), metavar=metavar)
        annotation = Annotated[self._kinds[field] | None, option]  # type: ignore[name-defined]
        return inspect.Parameter(
            field, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
        )

    def _help(self, field: str) -> str:
        takers = self._takers[field]
        text = " ".join(dict.fromkeys(option.help for option in takers.values()))
        if len(takers) < len(self.methods):
            text = f"{', '.join(takers)}: {text}"
        usual = {name: getattr(self.methods[name].Settings, field) for name in takers}
        shown = [f"{v} for {name}" for name, v in usual.items() if v is not None and v is not False]
        if shown and len(set(usual.values())) == 1:
            shown = [str(*set(usual.values()))]
        return f"{text} [default: {', '.join(shown)}]" if shown else text
