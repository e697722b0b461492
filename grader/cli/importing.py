"""`grader import`: brings a course over from Otter or nbgrader."""

from pathlib import Path
from typing import Annotated

import typer

from grader.cli.common import say
from grader.errors import GraderError


def import_(
    source: Annotated[Path, typer.Argument(help="An Otter or nbgrader notebook, or a folder of them.")],
    out: Annotated[Path, typer.Option(help="The folder for the exercises and their files.")],
) -> None:
    """Turn Otter or nbgrader notebooks into exercises. Exits with 1 if something could not be brought."""
    from grader.importing.convert import NotAnAssignment, import_notebook, notebooks_in

    is_folder = source.is_dir()
    imported, is_whole = 0, True
    for path in notebooks_in(source) if is_folder else [source]:
        try:
            made = import_notebook(path, out / path.parent.relative_to(source) if is_folder else out)
        except GraderError as error:
            if not is_folder:
                raise
            is_whole &= isinstance(error, NotAnAssignment)
            say(f"{'Passed over' if isinstance(error, NotAnAssignment) else 'Refused'}: {error}")
            continue
        imported, is_whole = imported + 1, is_whole and not made.lost
        say(f"Wrote {made.path} ({made.size}), from the {made.kind} {path}")
        for line in (*(f"Not brought: {each}" for each in made.lost), *(f"Note: {each}" for each in made.notes)):
            say(f"  {line}")
    if not imported:
        raise GraderError(f"there is no Otter or nbgrader notebook in {source} that can be imported")
    say(f"Next, test what came over: grader verify {out}")
    raise typer.Exit(0 if is_whole else 1)
