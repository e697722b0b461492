"""The subcommands, in the order of an instructor's work."""

from typing import Annotated

import typer

from grader.cli.adjust import adjust, mark, override
from grader.cli.check import check
from grader.cli.course import course
from grader.cli.export import export
from grader.cli.grade import grade
from grader.cli.release import release
from grader.cli.serve import serve
from grader.cli.verify import new, verify
from grader.cli.worker import worker

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"statgrader {version('statgrader')}")
        raise typer.Exit


@app.callback()
def _about(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Grade statistics and data science exercises. To begin, run: grader new first"""


app.command()(new)
app.command()(verify)
app.command()(check)
app.command()(release)
app.command()(grade)
app.command()(adjust)
app.command()(override)
app.command()(mark)
app.command()(course)
app.add_typer(export, name="export")
app.command()(serve)
app.command()(worker)
