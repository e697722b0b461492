"""`grader verify` and `grader new`: an author's commands."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from grader.errors import GraderError
from grader.resources import TEMPLATES

if TYPE_CHECKING:
    from grader.sandbox import Sandbox


def verify(
    context: typer.Context, paths: Annotated[list[Path], typer.Argument(help="Exercises, or folders of them.")]
) -> None:
    """Test exercises against their own answers and mistakes. Exits with 1 if any is unsound."""
    from grader.sandbox import Sandbox

    with Sandbox(allow_unconfined=True, started=context.obj) as sandbox:
        from concurrent.futures import ThreadPoolExecutor

        from grader.exercise import find_exercises
        from grader.sandbox.cores import usable_cores

        exercises = [found for path in paths for found in (find_exercises(path) if path.is_dir() else [path])]
        if not exercises:
            raise GraderError(f"there is no exercise in {', '.join(map(str, paths))}")
        unsound = 0
        pool = ThreadPoolExecutor(usable_cores())
        try:
            for is_sound, lines in pool.map(lambda path: _verify_one(path, sandbox), exercises):
                unsound += not is_sound
                print("\n".join(lines), flush=True)
        finally:
            pool.shutdown(cancel_futures=True)
    print(f"{len(exercises) - unsound} sound, {unsound} not")
    raise typer.Exit(1 if unsound else 0)


def _verify_one(path: Path, sandbox: "Sandbox") -> tuple[bool, list[str]]:
    from grader import load
    from grader.verify import cases

    try:
        grader = load(path, sandbox=sandbox)
        every = cases(grader.exercise)
        findings = [(case, finding) for case in every for finding in case.run(grader)]
    except GraderError as error:
        return False, [f"FAIL  {path}", f"      {error}"]
    is_sound = not any(finding.is_fault for _, finding in findings)
    lines = [f"      {path}:{case.place}: {'' if each.is_fault else 'note: '}{each.text}" for case, each in findings]
    return is_sound, [f"{'ok  ' if is_sound else 'FAIL'}  {path} ({grader.exercise.size}, {len(every)} cases)", *lines]


def new(name: Annotated[Path, typer.Argument(help="The exercise's name, or the path of its file.")]) -> None:
    """Write a small working exercise to start from."""
    if name.name in ("", ".."):
        raise GraderError("give the exercise a name, as in: grader new first")
    if name.suffix.lower() in (".ipynb", ".py"):
        raise GraderError(f"this writes a Markdown file, so leave out {name.suffix}")
    path = name if name.suffix.lower() == ".md" else Path(f"{name}.md")
    if path.exists():
        raise GraderError(f"{path} exists already")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((TEMPLATES / "new-exercise.md").read_bytes())
    print(f"Wrote {path}. Edit it, then test it with: grader verify {shlex.quote(str(path))}")
