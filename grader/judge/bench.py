"""An exercise as the sandbox needs it: its stage, its plan, and the runs of a program on it."""

import hashlib
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import msgspec

from grader.checks import spec
from grader.evidence.limits import MAX_FOLDER_BYTES
from grader.evidence.record import SETUP, Evidence, Failure
from grader.evidence.requests import DataFile, DataVersion, Plan, Probe, Run, Source, Stage, Substitution, TwinKind
from grader.exercise.analysis import code_lines
from grader.exercise.spec import Exercise
from grader.judge.trace import Trace
from grader.sandbox import Sandbox
from grader.sandbox.imports import slow_imports
from grader.sandbox.session import Death, Session

_LARGE_DATA = 1 << 20
_READS_FILES = re.compile(r"read|open|load|genfromtxt|glob|listdir|Path|\.(?:csv|tsv|xlsx|parquet)")
_MAX_DEATHS = 12  # After this many in one run, the cells that are left are not run.


class Mode(NamedTuple):
    """How one run differs from the plain one."""

    twin: TwinKind | None = None
    unrounded: bool = False
    seed: int = 0
    nudge: int = 0
    probed: bool = True


PLAIN = Mode()
UNPROBED = Mode(probed=False)
UNROUNDED = Mode(unrounded=True)


@dataclass(frozen=True)
class Bench:
    exercise: Exercise
    sandbox: Sandbox
    stage: Stage
    plan: Plan
    imports: frozenset[str]
    twins: tuple[TwinKind, ...]
    personal: int | None = None

    @classmethod
    def of(cls, exercise: Exercise, sandbox: Sandbox) -> Self:
        twins = _twin_kinds(exercise)
        code = [*exercise.setup, *(question.solution for question in exercise.questions if not question.manual)]
        imports = slow_imports("\n".join(block.source for block in code))
        return cls(exercise, sandbox, _stage(exercise, twins), _plan(exercise), imports, twins)

    @property
    def is_large(self) -> bool:
        """Whether its data, or the values that it checks, are."""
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


class Seat:
    """Where runs are made: in one process while any `with` block holds the seat, and otherwise each in a new one."""

    def __init__(self, bench: Bench, source: str) -> None:
        self._bench, self._source = bench, source
        self._session: Session | None = None
        self._holders = 0
        self._lock = threading.RLock()

    def __enter__(self) -> Self:
        with self._lock:
            self._holders += 1
        return self

    def __exit__(self, *details: object) -> None:
        with self._lock:
            self._holders -= 1
            if self._session and not self._holders:
                self._session.close()

    @contextmanager
    def taken(self) -> Iterator[Session]:
        with self._lock, self:
            self._session = self._session or self._bench.session(self._source)
            yield self._session


class Runs:
    """One program's runs, each made when it is first needed. Within a `with` block, they share a process."""

    def __init__(
        self,
        bench: Bench,
        cells: tuple[Source, ...],
        plan: Plan,
        substitute: Callable[[Mode], tuple[Substitution, ...]] = lambda mode: (),
        seat: Seat | None = None,
    ) -> None:
        self.bench, self.cells, self.plan, self.substitute = bench, cells, plan, substitute
        self.source = "\n".join(cell.text for cell in cells)
        self._seat = seat or Seat(bench, self.source)
        self._traces: dict[Mode, Trace] = {}
        self._deaths: dict[int, Death] = {}  # Of the plain run, by cell. Other runs stop at the same places.
        self._lock = threading.RLock()

    def __enter__(self) -> Self:
        self._seat.__enter__()
        return self

    def __exit__(self, *details: object) -> None:
        self._seat.__exit__()

    def __getitem__(self, mode: Mode) -> Trace:
        if not mode.probed and not self.plan.probes:
            mode = PLAIN
        if mode not in self._traces:
            with self._lock:
                if mode not in self._traces:
                    self._traces[mode] = self._run(mode)
        return self._traces[mode]

    def _run(self, mode: Mode) -> Trace:
        bench = self.bench
        starters = (line for question in bench.exercise.questions for line in code_lines(question.starter))
        run = Run(
            tuple(map(bench.with_own_paths, self.cells)),
            self.plan if mode.probed else msgspec.structs.replace(self.plan, probes=()),
            DataVersion(bench.personal, mode.twin),
            mode.unrounded,
            mode.nudge,
            mode.seed,
            tuple(starters) if mode.seed else (),
            self.substitute(mode),
        )
        deaths = self._deaths if mode._replace(probed=True) == PLAIN else dict(self._deaths)
        with self._seat.taken() as session:
            return Trace(self._run_round_deaths(session, run, deaths))

    def _run_round_deaths(self, session: Session, run: Run, deaths: dict[int, Death]) -> Evidence:
        """A statement that ends the process costs only the rest of its cell: the run is made again without that."""
        slots = len(run.cells) + len(run.plan.probes)
        for attempt in range(_MAX_DEATHS + 2):
            cuts = [death.step for death in deaths.values()]
            if attempt >= _MAX_DEATHS:
                cuts += [(cell, 0) for cell in range(max(deaths) + 1, slots)]
            outcome = session.run(msgspec.structs.replace(run, cuts=tuple(cuts)) if cuts else run, self._seconds())
            if isinstance(outcome, Evidence):
                return _with_causes(outcome, deaths, len(run.cells)) if deaths else outcome
            cell, statement = outcome.step
            if not 0 <= cell < slots:
                break
            is_repeat = cell in deaths and statement >= deaths[cell].step[1]
            deaths[cell] = replace(outcome, step=(cell, 0)) if is_repeat else outcome
            if len(run.cells) == 1 and deaths[cell].step == (0, 0):
                return _with_causes(Evidence(), deaths, 1)
        assert isinstance(outcome, Death)
        step = outcome.step if outcome.step[0] == SETUP else (0, 0)
        return Evidence(failures=(Failure(outcome.kind, step, (step[0], 0, 0), outcome.detail),))

    def _seconds(self) -> float:
        """A script has the time of all the questions."""
        exercise = self.bench.exercise
        is_script = len(self.cells) == 1 and self.cells[0].question is None
        return exercise.timeout * (len(exercise.questions) if is_script else 1)


def _with_causes(evidence: Evidence, deaths: dict[int, Death], cells: int) -> Evidence:
    """The worker knows the line at which it was told to stop, and we know why."""
    failures = {failure.step[0]: failure for failure in evidence.failures}
    for cell, death in deaths.items():
        if cell < cells:
            site = failures[cell].site if cell in failures else (cell, 0, 0)
            failures[cell] = Failure(death.kind, death.step, site, death.detail, fatal=True)
    return msgspec.structs.replace(evidence, failures=tuple(failures[cell] for cell in sorted(failures)))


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
