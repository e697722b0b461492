"""An exercise as the sandbox needs it: its stage, and the plan of what to record."""

import hashlib
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import msgspec

from grader.checks import spec
from grader.evidence.limits import MAX_FOLDER_BYTES
from grader.evidence.requests import DataFile, DataVersion, Plan, Probe, Source, Stage, TwinKind
from grader.exercise.analysis import shapes_in
from grader.exercise.spec import Exercise
from grader.sandbox import Sandbox
from grader.sandbox.imports import needs_arrow, only_computes, slow_imports
from grader.sandbox.session import Session

_LARGE_DATA = 1 << 20
_READS_FILES = re.compile(r"read|open|load|genfromtxt|glob|listdir|Path|\.(?:csv|tsv|xlsx|parquet)")


@dataclass(frozen=True)
class PreparedExercise:
    exercise: Exercise
    sandbox: Sandbox
    stage: Stage
    plan: Plan
    imports: frozenset[str]
    twins: tuple[TwinKind, ...]
    starter_shapes: dict[str, frozenset[int]]  # Of each question's given statements: see `trees.shape_of`.
    setup_shapes: frozenset[int]
    only_computes: bool  # The author's code does.
    personal: int | None = None  # The seed of one student's own data.

    @classmethod
    def of(cls, exercise: Exercise, sandbox: Sandbox) -> Self:
        twins = _twin_kinds(exercise)
        code = [*exercise.setup, *(question.solution for question in exercise.questions if not question.manual)]
        givens = [given.code for question in exercise.questions for given in question.givens]
        source = "\n".join([*(block.source for block in code + givens), *map(_python_in, exercise.files.values())])
        imports, stage = slow_imports(source), _stage(exercise, twins, source)
        starters = {question.id: shapes_in(question.starter) for question in exercise.questions}
        setup = shapes_in("\n".join(block.source for block in exercise.setup))
        setup = setup.union(*(shapes_in(block.source) for block in givens))
        return cls(exercise, sandbox, stage, _plan(exercise), imports, twins, starters, setup, only_computes(source))

    @property
    def is_large(self) -> bool:
        """Whether the datasets, or the values that are checked, are large."""
        return self.stage.data_bytes > 8 * _LARGE_DATA or self.plan.max_cells > 1 << 18

    def for_student(self, student: str | None) -> Self:
        if student is None or not self.exercise.personal:
            return self
        digest = hashlib.sha256(f"{self.exercise.id}\0{student}".encode(errors="replace")).digest()
        return replace(self, personal=int.from_bytes(digest[:6]))

    def session(self, source: str) -> Session:
        stage = self.stage
        if not stage.writes_twins and _READS_FILES.search(source):
            stage = msgspec.structs.replace(stage, writes_twins=True)
        if not stage.arrow and needs_arrow(source):
            stage = msgspec.structs.replace(stage, arrow=True)
        return self.sandbox.session(stage, self.imports | slow_imports(source))

    def with_own_paths(self, cell: Source) -> Source:
        """A path to a dataset on the student's computer, as in "C:/Users/me/data.csv", becomes its name here.

        The worker redirects `open` too, but polars and NumPy look for a file without calling that.
        """
        text = cell.text
        for name in (data.file_name for data in self.stage.datasets if data.file_name in cell.text):
            text = re.sub(rf"""(["'])(?!\w+://)[^"'\n{{}}]{{0,250}}[/\\]({re.escape(name)})\1""", r"\1\2\1", text)
        return cell if text is cell.text else msgspec.structs.replace(cell, text=text)

    def probe_name(self, subject: spec.Subject, question: str) -> str:
        return str(self.plan.probes.index(Probe(question, subject.name, subject.call)))


def _twin_kinds(exercise: Exercise) -> tuple[TwinKind, ...]:
    """In the order in which to try them."""
    if not exercise.twins.enabled:
        return ()
    if exercise.twins.datasets or exercise.twins.code:
        return ("authored",)
    if exercise.datasets:
        return ("rows", "values", "labels")
    # Altering what the setup read from a file would set it apart from the same file as the student reads it.
    return ("values",) if exercise.setup and not exercise.files else ()


def _python_in(file: Path) -> str:
    return file.read_text("utf-8", "replace") if file.suffix == ".py" else ""


def _stage(exercise: Exercise, twins: tuple[TwinKind, ...], source: str) -> Stage:
    own = exercise.twins.datasets
    files = [path.stat() for path in exercise.inputs]
    size = sum(file.st_size for file in files)
    provided = [code.source for code in exercise.setup] + [
        each.code.source for q in exercise.questions for each in q.givens
    ]
    return Stage(
        datasets=tuple(
            DataFile(
                name,
                data.file_name,
                str(data.path),
                str(own[name]) if name in own else None,
                data.also_at,
                data.as_saved,
            )
            for name, data in exercise.datasets.items()
        ),
        setup=tuple(code.source for code in exercise.setup),
        twin_setup=tuple(code.source for code in exercise.twins.code),
        ready=(DataVersion(), *(DataVersion(twin=kind) for kind in twins[:1])),
        writes_twins=size < _LARGE_DATA or any(_READS_FILES.search(code) for code in provided),
        memory=exercise.memory,
        secret_file=str(exercise.path.resolve()),
        version=repr([(file.st_mtime_ns, file.st_size) for file in files]),
        data_bytes=min(8 * size, 32 * MAX_FOLDER_BYTES),
        files=tuple((name, str(path)) for name, path in exercise.files.items()),
        arrow=needs_arrow(" ".join([source, *(path.name.lower() for path in exercise.inputs)])),
    )


def _plan(exercise: Exercise) -> Plan:
    rules = [(q.id, leaf) for q in exercise.questions for check in q.checks for leaf in spec.leaves(check.rule)]
    rules += [(question.id, rule) for question in exercise.questions for rule in question.hints]
    tests = [rule.probe(question) for question, rule in rules if isinstance(rule, spec.Test)]
    subjects = [(question, subject) for question, rule in rules for subject in spec.subjects(rule)]
    texts = {rule.text for _, rule in rules if isinstance(rule, spec.Matches)}

    def names(*kinds: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(subject.name for _, subject in subjects if subject.kind in kinds))

    return Plan(
        names=names("object"),
        answers=True,
        operators=names("operator"),
        functions=names("call", "argument"),
        arguments=names("argument"),
        probes=tuple(dict.fromkeys([*(Probe(id, s.name, s.call) for id, s in subjects if s.is_probed), *tests])),
        output="output" in texts or bool(names("shown")),
        source="source" in texts or any(isinstance(rule, spec.Imports) for _, rule in rules),
    )
