"""What became of one rule."""

from dataclasses import dataclass

from grader.compare.problem import Problem, problem
from grader.evidence.record import Site
from grader.judge.bench import Mode
from grader.judge.target import Target
from grader.judge.trace import Candidate


@dataclass(frozen=True)
class Held:
    """The value that a student has for a target, as it was in the run `mode`."""

    target: Target
    candidate: Candidate
    mode: Mode


@dataclass(frozen=True)
class Outcome:
    diagnosis: str | None = None  # None is a pass.
    problems: tuple[Problem, ...] = ()  # On a pass, praise or a remark.
    advice: str | None = None  # The author's own message, which follows the problems.
    site: Site | None = None
    wrong: Held | None = None
    flags: tuple[str, ...] = ()

    @property
    def passed(self) -> bool:
        return self.diagnosis is None


PASSED = Outcome()


def failed(diagnosis: str, key: str, advice: str | None = None, site: Site | None = None, **facts: object) -> Outcome:
    return Outcome(diagnosis, (problem(key, **facts),), advice, site)
