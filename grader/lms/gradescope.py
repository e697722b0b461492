"""Gradescope's side of an export: `python -m grader.lms.gradescope setup|grade /autograder`."""

import json
import sys
from pathlib import Path
from typing import Any

from grader.lms.hosted import Graded, Reveal, confined_grader, flags_of, grade_folder, read_manifest, write_results
from grader.report.wording import Wording
from grader.result import QuestionResult

_MAX_FIGURE = 80_000  # Gradescope cuts the middle out of an output of over 100,000 characters.


def unscored(message: str) -> dict[str, Any]:
    """Gradescope has no state for "not graded". Without a score it takes the run for the autograder's error."""
    return {"output": message, "output_format": "text", "stdout_visibility": "hidden"}


def results(graded: Graded, reveal: Reveal) -> dict[str, Any]:
    if not graded.has_score:
        return unscored(graded.why_no_score())
    wording, tests = graded.wording, []
    for question in graded.public.questions if graded.public else ():
        if question.score is not None:
            tests.append(_test(wording, question, wording.say("export.public_name", id=question.id), "visible"))
    for question in graded.result.questions:
        test = _test(wording, question, question.id, reveal if graded.public else "visible")
        if question.score is not None:
            test |= {"score": question.score, "max_score": question.max_score}
        tests.append(test)
    if flags := flags_of(graded.result):
        tests.append({"name": "To review", "output": "\n".join(flags), "visibility": "hidden"})
    return unscored("\n".join(graded.shown.notes)) | {"score": graded.result.score, "tests": tests}


def _test(wording: Wording, question: QuestionResult, name: str, visibility: str) -> dict[str, Any]:
    figure = question.figure if len(question.figure or "") <= _MAX_FIGURE else None
    output = wording.render("export/gradescope/test.html", question=question, figure=figure)
    test = {"name": name, "output": output, "output_format": "html", "visibility": visibility}
    return test if question.score is None else test | {"status": question.status}


def _student(job: Path) -> str | None:
    """Decides whose data are used, where each student has their own. A group has its first member's."""
    users = json.loads((job / "submission_metadata.json").read_bytes()).get("users") or ()
    return min((user["email"] for user in users if user.get("email")), default=None)


def main(step: str, job: Path) -> int:
    manifest = read_manifest(job / "source")
    with confined_grader(job, job / "source" / manifest.exercise) as judge:
        if step == "setup":  # A fault fails the image's build, before any student can meet it.
            judge.prepare()
            return 0
        student = _student(job) if judge.exercise.personal else None
        graded = grade_folder(judge, job / "submission", student, also_public=True)
    write_results(job / "results" / "results.json", results(graded, manifest.reveal))
    return 0 if graded.has_score else 2


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], Path(sys.argv[2])))
