"""`grader adjust`, `override` and `mark`: change a graded class's grades without running any code."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from grader.cli.common import say
from grader.cli.grade import tell
from grader.errors import GraderError

if TYPE_CHECKING:
    from grader.batch.course import GradedClass
    from grader.batch.records import Record

Results = Annotated[Path, typer.Argument(help="The folder that was --out for `grader grade`.")]


def adjust(
    results: Results,
    drop: Annotated[list[str] | None, typer.Option(help="A question that no longer counts for anyone.")] = None,
    restore: Annotated[list[str] | None, typer.Option(help="A dropped question that counts again.")] = None,
    due: Annotated[str | None, typer.Option(help="When it was due: 2025-10-10 or '2025-10-10 17:00'.")] = None,
    percent_per_day: Annotated[float | None, typer.Option(help="Of the full marks, lost for each day late.")] = None,
    max_percent: Annotated[float | None, typer.Option(help="The most that lateness can cost.")] = None,
    grace_minutes: Annotated[int | None, typer.Option(help="Work no later than this is on time.")] = None,
    zero_missing: Annotated[bool | None, typer.Option(help="Give 0 to students who handed nothing in.")] = None,
) -> None:
    """Drop a question or set the late policy. With no option, apply your edits to adjustments.toml."""
    from grader.batch.adjustments import parse_due
    from grader.batch.course import GradedClass

    graded = GradedClass(results)
    options: dict[tuple[str, ...], object] = {
        ("late", "due"): None if due is None else parse_due(due),
        ("late", "percent_per_day"): percent_per_day,
        ("late", "max_percent"): max_percent,
        ("late", "grace_minutes"): grace_minutes,
        ("zero_missing",): zero_missing,
    }
    if drop or restore:
        dropped = dict.fromkeys([*graded.adjustments().drop, *(drop or ())])
        if not_dropped := set(restore or ()).difference(dropped):
            raise GraderError(f"{min(not_dropped)} has not been dropped")
        options["drop",] = [question for question in dropped if question not in (restore or ())]
    if changes := {keys: value for keys, value in options.items() if value is not None}:
        graded.adjust(changes)
    tell(graded.publish(), results)


def override(
    results: Results,
    student: Annotated[str, typer.Argument(help="The student's id, as in grades.csv.")],
    score: Annotated[
        float | None, typer.Option(min=0, help="The total, or with --question that question's score.")
    ] = None,
    question: Annotated[str | None, typer.Option(help="The question that the score and comment are for.")] = None,
    comment: Annotated[str | None, typer.Option(help="Shown on the student's page.")] = None,
    days_late: Annotated[int | None, typer.Option(min=0, help="How late the work counts as; 0 excuses it.")] = None,
    file: Annotated[str | None, typer.Option(help="Which of the student's files to grade from now on.")] = None,
    partner: Annotated[str | None, typer.Option(help="A student who gets this work's grade too.")] = None,
    extra_credit: Annotated[bool, typer.Option("--extra-credit", help="Allow a score above full marks.")] = False,
    clear: Annotated[bool, typer.Option("--clear", help="Take back the score, comment and partner's credit.")] = False,
) -> None:
    """Set one student's score, with a comment. It survives regrading."""
    from grader.batch.course import GradedClass

    graded = GradedClass(results)
    record = _find(graded, student)
    dropped = graded.adjustments().drop
    counted = [q for q in graded.exercise.questions if (q.id == question if question else q.id not in dropped)]
    if counted and score and score > (most := sum(q.points for q in counted)) and not extra_credit:
        raise GraderError(f"the score is in points, out of {most:g}; add --extra-credit if you do mean {score:g}")
    own = ("students", record.student)
    mark = (*own, "questions", question) if question else own
    options: dict[tuple[str, ...], object] = {
        (*mark, "score"): score,
        (*mark, "comment"): comment,
        (*mark, "work"): None if score is None else record.work or None,
        (*own, "days_late"): days_late,
        (*own, "file"): file,
        ("students", partner or "", "partner"): record.student if partner else None,
    }
    changes: dict[tuple[str, ...], object] = {(*mark, key): None for key in ("score", "comment", "work") if clear}
    changes |= {(*own, "partner"): None} if clear and not question else {}
    changes |= {keys: value for keys, value in options.items() if value is not None}
    if not changes:
        raise GraderError("give at least one of --score, --comment, --days-late, --file, --partner and --clear")
    graded.adjust(changes)
    tell(graded.publish(), results)
    if score is not None:
        say(f"{record.name or record.student} now has {score:g} for {question or 'the whole exercise'}.")
    if file:
        say(f"Run `grader grade` again to grade {file}.")


def mark(results: Results) -> None:
    """Mark the written answers that wait. They come one question at a time, and each mark is saved at once."""
    from grader.batch.course import GradedClass

    graded = GradedClass(results)
    try:
        for question, waiting in graded.unmarked():
            _show(f"\n{question.id}: {question.prompt}\n\nModel answer: {question.solution.source}")
            for place, (record, response) in enumerate(waiting, 1):
                say("")
                say(f"{place} of {len(waiting)}: {record.name or record.student} ({record.file})")
                _show(
                    response or "(No written answer was found. Look in the file: it may be somewhere else.)",
                    indent="  | ",
                )
                if given := _ask(question.points):
                    keys = ("students", record.student, "questions", question.id)
                    values = {"score": given[0], "comment": given[1] or None, "work": record.work}
                    graded.adjust({(*keys, key): value for key, value in values.items()})
    except (EOFError, KeyboardInterrupt):
        say("")
    tell(graded.publish(), results)


def _find(graded: "GradedClass", student: str) -> "Record":
    from difflib import get_close_matches

    known: dict[str, str] = {}
    for record in graded.records():
        if record.student == student:
            return record
        known |= {_words(name): record.student for name in (record.student, record.name) if name}
    # A number that is nearly right is another student's.
    close = [] if student.isdigit() else get_close_matches(_words(student), known, 1)
    advice = f"did you mean {known[close[0]]!r}?" if close else "the ids are in the first column of grades.csv"
    raise GraderError(f"no student has the id {student!r}; {advice}")


def _words(name: str) -> str:
    return " ".join(sorted(name.casefold().replace(",", " ").split()))


def _show(text: str, indent: str = "") -> None:
    for line in text.rstrip().expandtabs().split("\n"):
        say(indent + line)


def _ask(points: float) -> tuple[float, str] | None:
    while reply := input(f"Score out of {points:g}, then any comment (Enter skips, Ctrl-C stops): ").strip():
        number, _, comment = reply.partition(" ")
        try:
            if 0 <= (score := float(number.rstrip(",:").replace(",", "."))) <= points:
                return score, comment.strip()
        except ValueError:
            pass
        say(f"Start with a number from 0 to {points:g}.")
    return None
