"""Releases on disk, and the self-check's findings beside the grader's verdicts."""

import nbformat

from grader.evidence.requests import Source
from grader.release.folder import write_release
from grader.release.notebook import student_files
from grader.selfcheck.key import read_key
from grader.selfcheck.offline import Offline
from grader.submission.cells import Cell, Submission

SCORES = "team,points,minutes\n" + "".join(
    f"{'abc'[n % 3]},{n * 7 % 23 + 1},{10 + n * 1.37 + n % 7 / 13:.4f}\n" for n in range(20)
)


def release(grader, folder, student=None):
    write_release(grader.exercise, folder, student_files(grader, student))
    return nbformat.read(folder / f"{grader.exercise.id}.ipynb", 4)


def cell(notebook, role, question="all"):
    return next(each for each in notebook.cells if each.id == f"grader-{role}-{question}")


class Checked:
    """An exercise that has been released into `folder`."""

    def __init__(self, grader, folder, student=None):
        self.grader, self.student = grader, student
        release(grader, folder, student)
        self.offline = Offline(read_key(folder / f"{grader.exercise.id}.selfcheck"), folder, grader.sandbox)

    def __call__(self, **answers):
        """The state and message for the last answer, once all that was said is seen to agree with the grader."""
        cells = tuple(Cell(code, number, id) for number, (id, code) in enumerate(answers.items(), 1))
        result = self.grader.grade(Submission(cells), student=self.student, hidden=False)
        findings = self.offline.check(tuple(Source(code, id) for id, code in answers.items()))
        for question in result.questions:
            if question.id in findings:
                assert findings[question.id].state in (
                    "unknown",
                    {"passed": "right", "failed": "wrong"}[question.status],
                )
        last = findings[cells[-1].question]
        return last.state, self.grader.wording.sentences(last.problems)
