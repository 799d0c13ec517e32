"""Typer subclasses that start quickly, and end each command's help with an example."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar, get_args

import typer
from typer.core import TyperGroup

F = TypeVar("F", bound=Callable[..., Any])


class App(typer.Typer):
    """The `app` of a module in `commands`."""

    def __init__(self) -> None:
        super().__init__(cls=CommandGroup, add_completion=False, rich_markup_mode=None)

    def with_example(self, arguments: str, name: str | None = None) -> Callable[[F], F]:
        """Make a function a command. Its docstring is its help."""
        return self.command(name, epilog=example(arguments))


def example(arguments: str) -> str:
    # The line with \b keeps Click from wrapping the example, so that it can be copied.
    return f"\b\nExample: thoughtdag {arguments}"


class CommandGroup(TyperGroup):
    """A group whose commands skip Typer's conversion for text, defaults and absent options.

    Typer loads pydantic to convert any value, which takes longer than all of `plan ready` does.
    """

    def get_help_option(self, ctx: Any) -> Any:
        return _without_conversion(super().get_help_option(ctx))

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        command: Any = super().get_command(ctx, cmd_name)
        if command is not None:
            declared = inspect.signature(command.callback).parameters
            for parameter in command.params:
                _without_conversion(
                    parameter, is_text=get_args(declared[parameter.name].annotation)[0] in (str, str | None)
                )
            help_option = command.get_help_option
            command.get_help_option = lambda context: _without_conversion(help_option(context))
        return command


def _without_conversion(parameter: Any, *, is_text: bool = False) -> Any:
    def process_value(ctx: Any, value: Any) -> Any:
        is_unset = not parameter.required and (value is None or value is parameter.default)
        if is_unset or (is_text and isinstance(value, str)):
            return value
        return type(parameter).process_value(parameter, ctx, value)

    parameter.process_value = process_value
    return parameter
