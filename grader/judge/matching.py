"""Looks for a target's value in an attempt: as it is, through rounding, or with a tie fallen the other way."""

from dataclasses import replace

from grader.caching import once
from grader.compare.grids import grids_of
from grader.compare.problem import Gap, problem
from grader.evidence import values as v
from grader.expect.target import Target
from grader.judge import misses, several, typed_in
from grader.judge.attempt import Attempt
from grader.judge.offered import IsRight
from grader.judge.outcome import Match, Outcome, unknown
from grader.judge.stated import AnswerReader, Statement
from grader.runner.index import Candidate
from grader.runner.modes import PLAIN, UNROUNDED, Mode

_AFTER_EACH_STATEMENT = Mode(probes_often=True)
_UNCLEAR = "It is not clear which of several values is meant as the answer."
_UNTRIED_TIES = "Rows tie in more ways than were tried, so this value may be right."


def match(attempt: Attempt, target: Target) -> Outcome:
    comparer = Comparer(attempt, target)
    statement = find_statement(attempt, target, comparer.is_right)
    if not statement.right and attempt.is_shared and target.subject.is_probed and target.subject.kind != "shown":
        # A later question's code may have changed what the author's expression reads.
        earlier = attempt.candidates(target.subject, _AFTER_EACH_STATEMENT)
        if right := [each for each in earlier if target.judge(each.value) is None]:
            return typed_in.check(
                attempt, [Match(target, each, attempt.runner, _AFTER_EACH_STATEMENT) for each in right]
            )
    if not statement.right:
        return miss(attempt, target, statement)
    matches = [Match(target, each, attempt.runner, comparer.mode_of(each) or PLAIN) for each in statement.right]
    outcome = typed_in.check(attempt, matches)
    # Rounding that changes nothing on this data can still hide how the value moves on a twin.
    if (outcome.failed or outcome.flags) and comparer.is_right_unrounded(statement.right[-1]):
        again = typed_in.check(attempt, [replace(each, mode=UNROUNDED) for each in matches])
        return again if again.passed else outcome
    return outcome


def find_statement(attempt: Attempt, target: Target, is_right: IsRight) -> Statement:
    """The answer is found among all that is shown. Anything else, such as a named variable, is found by its name."""
    subject = target.subject
    if subject.kind == "answer":
        return AnswerReader(attempt, target, is_right).read()
    found = attempt.candidates(subject)
    if right := list(filter(is_right, found)):
        return Statement(right)
    if found and isinstance(target.value, v.Items | v.Array) and _is_just_as_many(found[-1].value, target.value):
        by_their_labels = several.assemble(attempt, target, found[-1:], lambda number: True)
        if by_their_labels and is_right(by_their_labels):
            return Statement([by_their_labels])
    if subject.kind == "shown":
        found = [each for each in found if attempt.is_own(each) and not isinstance(each.value, v.Text)]
    elif subject.kind == "object":
        found = [each for each in found if attempt.place.holds(each.seen.site[0])] or found
    if attempt.is_shared and not subject.is_probed:  # A name may be used again, for another question's right answer.
        others = [each for q in attempt.expectations.questions for each in attempt.expectations.all_targets(q)]
        others = [each for each in others if each.question is not target.question and each.subject.name == subject.name]
        found = [each for each in found if not any(other.is_same(each.value, other.value) for other in others)]
    alike = [each for each in found if type(each.value) is type(target.value)]
    return Statement(wrong=(alike or found)[-1] if found else None)


def _is_just_as_many(value: v.Value, wanted: v.Value) -> bool:
    """As a dict of an interval's two ends is, or a table of one row, when a pair is asked for."""
    own, theirs = (next(grids_of(each), None) for each in (value, wanted))
    return own is not None and theirs is not None and own.cells.size == theirs.cells.size and 1 in theirs.cells.shape


def miss(attempt: Attempt, target: Target, statement: Statement) -> Outcome:
    """The outcome when the right value is not stated."""
    stated = statement.wrong
    if stated is None:
        return misses.absent(attempt, target)
    if not statement.is_sure and not target.doubt and target.on(PLAIN) is not None:
        return unknown("last_word")
    site = stated.seen.site
    if statement.is_unclear and not target.doubt:
        return Outcome("unclear", (problem("checks.unclear"),), site=site, flags=(_UNCLEAR,))
    if statement.is_misnamed:
        return Outcome("wrong-value", (problem("checks.misnamed"),), site=site)
    is_exact = attempt.rounds and not target.is_rounded() and stated.find_in(attempt.runner.run(UNROUNDED)) is not None
    outcome = misses.wrong(attempt, Match(target, stated, attempt.runner, UNROUNDED if is_exact else PLAIN))
    if target.doubt and misses.may_be_another_form(stated.value, target.value):
        return unknown(target.doubt)
    if statement.is_last_of_several and outcome.diagnosis == "wrong-value" and outcome.problems:
        outcome = replace(
            outcome, problems=(problem("checks.last_word"), *outcome.problems[1:]), is_last_of_several=True
        )
    return replace(outcome, flags=(_UNTRIED_TIES,)) if target.has_untried_ties() else outcome


class Comparer:
    """Says whether each of an attempt's values is a target's."""

    def __init__(self, attempt: Attempt, target: Target) -> None:
        self._attempt, self._target = attempt, target

    def is_right(self, candidate: Candidate) -> bool:
        return self.mode_of(candidate) is not None

    @once
    def mode_of(self, candidate: Candidate) -> Mode | None:
        """The run in which the value is right: the plain one, or else the one without rounding."""
        if self._equals(candidate.value):
            return PLAIN
        return UNROUNDED if self.is_right_unrounded(candidate) else None

    def is_right_unrounded(self, candidate: Candidate) -> bool:
        """`round(PRE, 2)` is, since PRE is right and two significant digits remain. `round(PRE)` is not."""
        attempt, target = self._attempt, self._target
        if not attempt.rounds or target.rule.test or isinstance(candidate.value, v.Text) or target.is_rounded():
            return False
        exact = candidate.find_in(attempt.runner.run(UNROUNDED))
        if exact is None or not self._equals(exact):
            return False
        return target.difference(candidate.value, exact, noise=True, rounded=True) is None

    def _equals(self, value: v.Value) -> bool:
        target, overlaid = self._target, self._attempt.is_shared
        if (found := target.judge(value, overlaid=overlaid)) is None:
            return True
        if found.gap is Gap.KIND:
            return False
        is_noise = target.noise() and target.judge(value, noise=True, overlaid=overlaid) is None
        return bool(is_noise) or target.is_tie(value, PLAIN)
