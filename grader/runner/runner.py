"""Runs one program in the sandbox. `Runner.run` is the only way in which grading starts a process."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Self

import msgspec

from grader.evidence.record import SETUP, Evidence, Failure
from grader.evidence.requests import DataVersion, Plan, Run, Source, Substitution
from grader.runner.givens import missing_givens
from grader.runner.index import EvidenceIndex
from grader.runner.modes import PLAIN, Mode
from grader.runner.prepared import PreparedExercise
from grader.sandbox.imports import only_computes
from grader.sandbox.session import Death, Session

MOST_WORK = 120_000  # Function calls. Code that makes more is simply heavy.
_MAX_DEATHS = 12  # After this many in one run, the cells that are left are not run.


class SharedSession:
    """While a `with` block holds this, runs share one process, which is quicker. Otherwise each has its own."""

    def __init__(self, prepared: PreparedExercise, source: str) -> None:
        self._prepared, self._source = prepared, source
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
            self._session = self._session or self._prepared.session(self._source)
            yield self._session


class Runner:
    """Makes each run of a program once, and keeps the evidence. Within a `with` block, the runs share a process."""

    def __init__(
        self,
        prepared: PreparedExercise,
        cells: tuple[Source, ...],
        plan: Plan,
        substitute: Callable[[Mode], tuple[Substitution, ...]] = lambda mode: (),
        session: SharedSession | None = None,
    ) -> None:
        self.prepared, self.cells, self.plan, self.substitute = prepared, cells, plan, substitute
        self.source = "\n".join(cell.text for cell in cells)
        modules = (text for cell in cells[:1] for _, text in cell.modules)
        self._session = session or SharedSession(prepared, "\n".join([self.source, *modules]))
        self._givens = missing_givens(prepared.exercise, cells)
        self._only_computes = prepared.only_computes and not plan.probes and only_computes(self.source)
        self._made: dict[Mode, EvidenceIndex] = {}
        self._deaths: dict[int, Death] = {}  # Of the plain run, by cell. Other runs stop at the same places.
        self._lock = threading.RLock()

    def __enter__(self) -> Self:
        self._session.__enter__()
        return self

    def __exit__(self, *details: object) -> None:
        self._session.__exit__()

    def run(self, mode: Mode = PLAIN) -> EvidenceIndex:
        """Blocks until the run is made. Raises SandboxError when the fault is not the code's."""
        if not mode.probed and not self.plan.probes:
            mode = PLAIN
        if mode not in self._made:
            with self._lock:
                if mode not in self._made:
                    is_plain = mode._replace(probed=True) == PLAIN
                    request, deaths = self._request(mode, is_plain), self._deaths if is_plain else dict(self._deaths)
                    with self._session.taken() as session:
                        self._made[mode] = EvidenceIndex(self._run_round_deaths(session, request, deaths))
        return self._made[mode]

    def _request(self, mode: Mode, is_plain: bool) -> Run:
        prepared, plan = self.prepared, self.plan
        if not mode.probed or mode.probes_often:
            plan = msgspec.structs.replace(plan, probes=plan.probes * mode.probed, probes_often=mode.probes_often)
        # A twin run goes on past a new error, or `assert len(Y) == 333` would hide the typed number that follows it.
        plain = self._made.get(PLAIN) if mode.twin else None
        return Run(
            tuple(map(prepared.with_own_paths, self.cells)),
            plan,
            DataVersion(prepared.personal, mode.twin),
            unrounded=mode.unrounded,
            perturbation=mode.perturbation,
            seed=mode.seed,
            given_shapes=tuple(prepared.setup_shapes.union(*prepared.starter_shapes.values())) if mode.seed else (),
            shifts_lone_seeds=mode.shifts_lone_seeds,
            tie_break=mode.tie_break,
            reports_facts=is_plain and plan.answers,
            most_work=MOST_WORK * mode.counts_work,
            stops=tuple(failure.step for failure in plain.evidence.failures) if plain else None,
            substitutions=self.substitute(mode),
            givens=self._givens,
            only_computes=self._only_computes,
        )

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
        exercise = self.prepared.exercise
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
