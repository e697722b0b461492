"""What became of one rule: it passed, it failed, or it cannot be known."""

from dataclasses import dataclass

from grader.checks.spec import Subject
from grader.compare.problem import Problem, problem
from grader.evidence import values as v
from grader.evidence.record import Seen, Site
from grader.expect.target import Target
from grader.runner.index import Candidate
from grader.runner.modes import PLAIN, Mode
from grader.runner.runner import Runner


@dataclass(frozen=True)
class Match:
    """The value that a student has for a target, right or wrong, as it was in the run `mode`."""

    target: Target
    candidate: Candidate
    runner: Runner
    mode: Mode = PLAIN

    def value(self, twin: Mode = PLAIN) -> v.Value | None:
        """In its own run or, given a `twin`, in the same run on that twin's data."""
        mode = self.mode._replace(twin=twin.twin)
        return self.candidate.value if mode == PLAIN else self.candidate.find_in(self.runner.run(mode))


@dataclass(frozen=True)
class Outcome:
    diagnosis: str | None = None  # Given for a failure.
    problems: tuple[Problem, ...] = ()  # On a pass, a remark.
    advice: str | None = None  # The author's own message, which follows the problems.
    site: Site | None = None
    match: Match | None = None  # The value that was judged.
    raised: tuple[Subject, Seen] | None = None  # An author's expression, and the error in which it ended.
    is_last_of_several: bool = False  # That value counted because it was shown last.
    flags: tuple[str, ...] = ()
    needs: str = ""  # What the sandbox lacks, if an author's expression failed for want of it.
    doubts: tuple[str, ...] = ()  # Why it is unknown. Only a released notebook's check has doubts.

    @property
    def passed(self) -> bool:
        return self.diagnosis is None and not self.doubts

    @property
    def failed(self) -> bool:
        return self.diagnosis is not None


PASSED = Outcome()


def failed(diagnosis: str, key: str, advice: str | None = None, site: Site | None = None, **facts: object) -> Outcome:
    return Outcome(diagnosis, (problem(key, **facts),), advice, site)


def unknown(doubt: str) -> Outcome:
    return Outcome(doubts=(doubt,))
