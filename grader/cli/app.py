"""The subcommands, in the order of an instructor's work."""

from importlib import import_module
from keyword import iskeyword
from typing import Annotated

import typer

# Each one's module.
_COMMANDS = {
    "new": "verify", "import": "importing", "verify": "verify", "check": "check", "release": "release",
    "grade": "grade", "adjust": "adjust", "override": "adjust", "mark": "adjust", "course": "course",
    "export": "export", "serve": "serve", "worker": "worker",
}  # fmt: skip


def make_app(only: str = "") -> typer.Typer:
    """Typer is slow to prepare a command, so where one is named the others are left out."""
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_about)
    for name in [only] if only in _COMMANDS else _COMMANDS:
        command = getattr(import_module(f"grader.cli.{_COMMANDS[name]}"), f"{name}_" if iskeyword(name) else name)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"statgrader {version('statgrader')}")
        raise typer.Exit


def _about(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Grade statistics and data science exercises. To begin, run: grader new first"""
