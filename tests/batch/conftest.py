import contextlib
import csv
import json

import pytest
from typer.testing import CliRunner

from grader.cli.app import make_app
from tests.submission.notebooks import THREE_QUESTIONS, write_files


class Course:
    """An instructor's folder, and the real commands run in it."""

    def __init__(self, folder):
        self.folder, self.exercise, self.work, self.out = folder, folder / "steps.md", folder / "work", folder / "out"
        self.exercise.write_text(THREE_QUESTIONS)

    def hand_in(self, files):
        write_files(self.work, files)

    def run(self, *words, input=None):
        return CliRunner().invoke(make_app(), list(map(str, words)), input=input, catch_exceptions=False)

    def grade(self, *options):
        return self.run("grade", self.exercise, self.work, "--out", self.out, *options)

    def results(self):
        return {row["student"]: row for row in map(json.loads, (self.out / "results.jsonl").read_bytes().splitlines())}

    def grades(self):
        with (self.out / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
            return {row["student"]: row for row in csv.DictReader(file)}

    def column(self, name):
        return {student: row[name] for student, row in self.grades().items()}

    def page(self, student):
        return (self.out / "feedback" / f"{student}.html").read_text("utf-8")

    def report(self):
        return (self.out / "report.html").read_text("utf-8")

    def outputs(self):
        return {str(path.relative_to(self.out)): path.read_bytes() for path in self.out.rglob("*") if path.is_file()}


@pytest.fixture
def course(tmp_path, sandbox, monkeypatch):
    """The commands get the test run's sandbox, which is warm, in place of starting one each."""
    monkeypatch.setattr("grader.sandbox.Sandbox", lambda **_: contextlib.nullcontext(sandbox))
    return Course(tmp_path)


@pytest.fixture
def graded_students(monkeypatch):
    """The students whose code has been run."""
    from grader.grading import Grader

    students, grade = [], Grader.grade

    def counting(self, work, **options):
        students.append(options.get("student"))
        return grade(self, work, **options)

    monkeypatch.setattr(Grader, "grade", counting)
    return students
