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
    if not graded.has_score:
        return unscored(graded.why_no_score())
    say, tests, room = graded.wording.say, [], _MAX_FIGURES
    longest = _MAX_CHARACTERS // (len(graded.result.questions) + 1)
    for question in graded.result.questions:
        message = question.message
        if question.location:
            message += "\n\n" + say("export.line", location=question.location)
        test: dict[str, Any] = {
            "name": question.id,
            "points": question.score or 0,
            "max_points": 0 if question.score is None else question.max_score,  # 0 of 0 shows as a remark.
            "message": message[:longest],
        }
        if question.figure and len(question.figure) <= room:
            room -= len(question.figure)
            test["images"] = [{"label": say("export.your_plot"), "url": f"data:image/png;base64,{question.figure}"}]
        tests.append(test)
    scored = [question for question in graded.result.questions if question.score is not None]
    possible = sum(question.max_score for question in scored)
    share = sum(q.score or 0 for q in scored) / possible if possible else float(graded.result.status == "passed")
    return {"gradable": True, "score": share, "message": "\n".join(graded.result.notes)[:longest], "tests": tests}


def main(job: Path) -> None:
    with confined_grader(job, job / "tests" / read_manifest(job / "tests").exercise) as judge:
        graded = grade_folder(judge, job / "student")
    write_results(job / "results" / "results.json", results(graded))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
