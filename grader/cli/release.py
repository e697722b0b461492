"""`grader release`: the notebook and data that students are handed."""

from pathlib import Path
from typing import Annotated

import typer

from grader.cli.common import ExerciseFile, say
from grader.errors import GraderError


def release(
    exercise: ExerciseFile,
    out: Annotated[Path, typer.Option(file_okay=False, help="The folder to hand out.")],
    student: Annotated[
        list[str] | None, typer.Option(help="A student's id, when each has their own data. May be repeated.")
    ] = None,
    roster: Annotated[Path | None, typer.Option(help="A class list, when each student has their own data.")] = None,
    installer: Annotated[
        bool, typer.Option("--installer", help="Add a copy of statgrader that students install for the self-check.")
    ] = False,
) -> None:
    """Write the students' notebook and data. They hold no solutions."""
    from grader import load
    from grader.sandbox import Sandbox

    with Sandbox(allow_unconfined=True) as sandbox:
        from grader.lms.roster import read_roster
        from grader.lms.wheel import build_wheel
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
        wheel = build_wheel() if installer else None
        for owner, folder in student_folders(out, students).items() or [(None, out)]:
            files = student_files(grader, owner, wheel)
            write_release(grader.exercise, folder, files)
    if students:
        say(f"Wrote a folder in {out} for each of {len(students)} students. Give each student their own.")
    else:
        say(f"Wrote {', '.join(files)} in {out}. Hand them out together.")
    say(f"It has {grader.exercise.size}. Students can read any code block that has no role.")
    if not installer:
        say("The notebook's self-check needs statgrader. If students do not have it, add --installer.")
