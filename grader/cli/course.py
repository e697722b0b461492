"""`grader course`."""

from pathlib import Path
from typing import Annotated

import typer

from grader.errors import GraderError
from grader.resources import COURSE


def course(folder: Annotated[Path, typer.Argument(help="Where to write it. Files already there are kept.")]) -> None:
    """Write out the built-in course, to assign or to edit."""
    if folder.exists() and not folder.is_dir():
        raise GraderError(f"{folder} is a file. Name a folder for the course.")
    sources = sorted(path for path in COURSE.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    written = 0
    for source in sources:
        target, content = folder / source.relative_to(COURSE), source.read_bytes()
        target.parent.mkdir(parents=True, exist_ok=True)
        if _create(target, content):
            written += 1
        elif not target.is_file() or target.read_bytes() != content:
            print(f"Kept your {target}, which differs from the built-in one.")
    print(f"Wrote {written} of the course's {len(sources)} files to {folder}. Its README.md lists the exercises.")


def _create(path: Path, content: bytes) -> bool:
    try:
        with path.open("xb") as file:
            file.write(content)
    except FileExistsError:
        return False
    except OSError:
        path.unlink(missing_ok=True)  # The next run would take half a file for the instructor's edit.
        raise
    return True
