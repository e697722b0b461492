"""`grader release`: the notebook and data that students are handed."""

from pathlib import Path
from typing import Annotated

import typer

from grader.cli.grade import say
from grader.errors import GraderError


def release(
    exercise: Annotated[Path, typer.Argument(help="The exercise's .md or .ipynb file.")],
    out: Annotated[Path, typer.Option(help="The folder to hand out.")],
    student: Annotated[
        list[str] | None, typer.Option(help="A student's id, when each has their own data. May be repeated.")
    ] = None,
    roster: Annotated[Path | None, typer.Option(help="A class list, when each student has their own data.")] = None,
) -> None:
    """Write the student's notebook and its data, without the solutions."""
    from grader import load
    from grader.sandbox import Sandbox

    with Sandbox(allow_unconfined=True) as sandbox:
        from grader.lms.roster import read_roster
        from grader.release.folder import check_folder, student_folders, write_release
        from grader.release.notebook import student_files

        grader = load(exercise, sandbox=sandbox)
        students = [each.id for each in read_roster(roster).students] if roster else []
        students += [each for each in dict.fromkeys(student or ()) if each not in students]
        if grader.exercise.personal and not students:
            raise GraderError(f"each student has their own data in {exercise}: give --roster, or --student")
        if students and not grader.exercise.personal:
            raise GraderError(
                f"all students get the same files for {exercise}: leave out --roster and --student, "
                "or put `personal: true` in its front matter"
            )
        check_folder(grader.exercise, out)
        for owner, folder in student_folders(out, students).items() or [(None, out)]:
            files = student_files(grader, owner)
            write_release(grader.exercise, folder, files)
    if students:
        say(f"Wrote a folder in {out} for each of {len(students)} students. Give each student their own.")
    else:
        say(f"Wrote {', '.join(files)} in {out}. Hand them out together.")
