"""An exercise as the sandbox needs it: its stage, and the plan of what to record."""

import hashlib
import re
from dataclasses import dataclass, replace
from typing import Self

import msgspec

from grader.checks import spec
from grader.evidence.limits import MAX_FOLDER_BYTES
from grader.evidence.requests import DataFile, DataVersion, Plan, Probe, Source, Stage, TwinKind
from grader.exercise.analysis import shapes_in
from grader.exercise.spec import Exercise
from grader.sandbox import Sandbox
from grader.sandbox.imports import slow_imports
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
    personal: int | None = None  # The seed of one student's own data.

    @classmethod
    def of(cls, exercise: Exercise, sandbox: Sandbox) -> Self:
        twins = _twin_kinds(exercise)
        code = [*exercise.setup, *(question.solution for question in exercise.questions if not question.manual)]
        imports = slow_imports("\n".join(block.source for block in code))
        starters = {question.id: shapes_in(question.starter) for question in exercise.questions}
        setup = shapes_in("\n".join(block.source for block in exercise.setup))
        return cls(exercise, sandbox, _stage(exercise, twins), _plan(exercise), imports, twins, starters, setup)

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
        return self.sandbox.session(stage, self.imports | slow_imports(source))

    def with_own_paths(self, cell: Source) -> Source:
        """A path to a dataset on the student's computer, as in "C:/Users/me/data.csv", becomes its name here."""
        text = cell.text
        for name in (data.file_name for data in self.stage.datasets if data.file_name in cell.text):
            text = re.sub(rf"""(["'])(?!\w+://)[^"'\n{{}}]{{0,250}}[/\\]({re.escape(name)})\1""", r"\1\2\1", text)
        return cell if text is cell.text else Source(text, cell.question)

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
    return ("values",) if exercise.setup else ()


def _stage(exercise: Exercise, twins: tuple[TwinKind, ...]) -> Stage:
    own = exercise.twins.datasets
    files = [path.stat() for path in (*(data.path for data in exercise.datasets.values()), *own.values())]
    size = sum(file.st_size for file in files)
    return Stage(
        datasets=tuple(
            DataFile(name, data.file_name, str(data.path), str(own[name]) if name in own else None)
            for name, data in exercise.datasets.items()
        ),
        setup=tuple(code.source for code in exercise.setup),
        twin_setup=tuple(code.source for code in exercise.twins.code),
        ready=(DataVersion(), *(DataVersion(twin=kind) for kind in twins[:1])),
        writes_twins=size < _LARGE_DATA or any(_READS_FILES.search(code.source) for code in exercise.setup),
        memory=exercise.memory,
        secret_file=str(exercise.path.resolve()),
        version=repr([(file.st_mtime_ns, file.st_size) for file in files]),
        data_bytes=min(8 * size, 32 * MAX_FOLDER_BYTES),
    )


def _plan(exercise: Exercise) -> Plan:
    rules = [(q.id, leaf) for q in exercise.questions for check in q.checks for leaf in spec.leaves(check.rule)]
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
        probes=tuple(dict.fromkeys(Probe(question, s.name, s.call) for question, s in subjects if s.is_probed)),
        output="output" in texts or bool(names("shown")),
        source="source" in texts or any(isinstance(rule, spec.Imports) for _, rule in rules),
    )
