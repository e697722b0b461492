"""PrairieLearn's side of an export: `python -m grader.lms.prairielearn /grade`."""

import sys
from pathlib import Path
from typing import Any

from grader.lms.hosted import Graded, confined_grader, grade_folder, read_manifest, write_results

# PrairieLearn refuses results of over 1 MiB. JSON can take 6 bytes for a character.
_MAX_CHARACTERS, _MAX_FIGURES = 60_000, 500_000


def unscored(message: str) -> dict[str, Any]:
    """Costs the student neither points nor an attempt."""
    return {"gradable": False, "format_errors": [message]}


def results(graded: Graded) -> dict[str, Any]:
    """The points follow every check, but the words only the public ones."""
    if not graded.has_score:
        return unscored(graded.why_no_score())
    say, tests, room = graded.wording.say, [], _MAX_FIGURES
    longest = _MAX_CHARACTERS // (len(graded.result.questions) + 1)
    for question, shown in zip(graded.result.questions, graded.shown.questions, strict=True):
        if question.score is None:
            tests.append({"name": question.id, "points": 0, "max_points": 0, "message": say("export.by_hand")})
            continue
        failed_unseen = shown.status == "passed" != question.status
        message = say("export.hidden_failed") if failed_unseen else say("export.feedback", question=shown)
        test = {"name": question.id, "points": question.score, "max_points": question.max_score}
        test["message"] = message[:longest]
        if shown.figure and len(shown.figure) <= room:
            room -= len(shown.figure)
            test["images"] = [{"label": say("export.your_plot"), "url": f"data:image/png;base64,{shown.figure}"}]
        tests.append(test)
    scored = [question for question in graded.result.questions if question.score is not None]
    possible = sum(question.max_score for question in scored)
    share = sum(q.score or 0 for q in scored) / possible if possible else float(graded.result.status == "passed")
    return {"gradable": True, "score": share, "message": "\n".join(graded.shown.notes)[:longest], "tests": tests}


def main(job: Path) -> None:
    with confined_grader(job, job / "tests" / read_manifest(job / "tests").exercise) as judge:
        graded = grade_folder(judge, job / "student")
    write_results(job / "results" / "results.json", results(graded))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
