"""Judges each kind of rule."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import takewhile
from typing import Literal

from grader.checks import spec
from grader.checks.spec import Subject
from grader.compare.problem import Gap, Problem, problem
from grader.compare.shapes import describe
from grader.evidence import values as v
from grader.evidence.record import Seen
from grader.expect.target import Target
from grader.judge import choices, misses
from grader.judge.attempt import Attempt
from grader.judge.author_tests import judge_test
from grader.judge.carried import CarriedValues
from grader.judge.matching import match
from grader.judge.outcome import PASSED, Match, Outcome, failed, unknown
from grader.judge.patterns import count_matches
from grader.judge.simulation import match_random
from grader.judge.typed_in import came_from_the_data
from grader.runner.index import AT_THE_END

_MAX_SEARCHED = 200_000  # Characters that an author's pattern is run over.


class Judge:
    """`carried` holds the student's values from earlier checks, and takes in those that this judge meets."""

    def __init__(self, attempt: Attempt, carried: CarriedValues | None = None) -> None:
        self._attempt, self._carried = attempt, carried or CarriedValues()

    def rule(self, rule: spec.Rule) -> Outcome:
        attempt = self._attempt
        match rule:
            case spec.Equal():
                return _all(map(self._equal, attempt.expectations.targets(attempt.question, rule)))
            case spec.Exists():
                return self._exists(rule)
            case spec.AllOf():
                return _all(map(self.rule, rule.rules))
            case spec.AnyOf():
                return self._any(rule)
            case spec.NoneOf():
                if any(self._trial(part).passed for part in rule.rules):
                    return failed("wrong-value", "checks.forbidden", rule.message, explained=bool(rule.message))
                return PASSED
            case spec.Correct():
                return self._correct(*rule.rules)
            case spec.SameParameters():
                return self._same_parameters(rule)
            case spec.Matches():
                texts, prepared = dict.fromkeys(self._text(rule.text)), attempt.runner.prepared
                is_found = any(count_matches(rule.pattern, text, prepared) >= rule.times for text in texts)
                return PASSED if is_found else _said(problem(f"checks.{rule.text}_lacks"), rule.message)
            case spec.Imports():
                names = [each.seen.name for each in attempt.runner.run().events("import", AT_THE_END)]
                is_found = any(f"{name}.".startswith(f"{rule.package}.") for name in names)
                return PASSED if is_found else _said(problem("checks.not_imported", package=rule.package), rule.message)
            case spec.NoError():
                is_clean = not attempt.runner.run().failures(attempt.place)
                return PASSED if is_clean else Outcome("runtime-error", advice=rule.message)
            case spec.Choice():
                return self._choice(rule)
            case spec.Test():
                return judge_test(attempt, rule)
            case spec.Unknown():
                return unknown(rule.reason)

    def _trial(self, rule: spec.Rule) -> Outcome:
        """The outcome of a rule that may not be the one that counts, so nothing is carried to it or from it."""
        return Judge(self._attempt).rule(rule)

    def _equal(self, target: Target) -> Outcome:
        outcome = self._against(target)
        if outcome.diagnosis in ("wrong-value", "unclear"):
            others = (self._against(each) for each in target.alternatives())
            outcome = next((each for each in others if each.passed or each.diagnosis == "typed-in"), outcome)
        if outcome.failed and target.subject.kind == "shown" and self._shows_own_value(target):
            return PASSED
        if outcome.diagnosis in ("wrong-value", "typed-in", "unclear"):
            outcome = self._carried.carry(self._attempt, target) or outcome
        self._carried.remember(self._attempt, target, outcome)
        return outcome

    def _against(self, target: Target) -> Outcome:
        attempt = self._attempt
        followed = self._carried.on_own_right_values(attempt, target)
        if followed and not target.is_same(followed.value, target.value):
            outcome = match(attempt, followed)
            # An alternative's later steps may follow either definition. A simulation's must follow its own numbers.
            return (
                outcome if outcome.passed or target.is_random() or not (own := match(attempt, target)).passed else own
            )
        if not followed and target.rule.test is None and target.is_random():
            # Following the student's own wrong simulation takes one run, where a test of the distribution takes many.
            return self._carried.carry(attempt, target) or match_random(attempt, target)
        return match(attempt, target)

    def _shows_own_value(self, target: Target) -> bool:
        """`check_output_expr` is also met by the expression's value among the student's variables, or its output."""
        attempt = self._attempt
        for own in attempt.probed(target.subject)[-1:]:
            if isinstance(own.value, v.Nothing):
                printed = attempt.probed(replace(target.subject, kind="probe-output"))[-1].value
                wanted = "".join(printed.value.split()) if isinstance(printed, v.Text) else ""
                return bool(wanted) and wanted in "".join(self._text("output")[0].split())
            for shown in attempt.shown():
                if target.is_same(shown.value, own.value):
                    return came_from_the_data(attempt, Match(target, shown, attempt.runner)) is not False
        return False

    def _exists(self, rule: spec.Exists) -> Outcome:
        subject, attempt = rule.subject, self._attempt
        found = attempt.candidates(subject)
        if subject.kind == "argument" and not subject.path and not self._is_compared(subject):
            found = [each for each in found if each.seen.kind == "argument"]
        needed = (subject.index or 1) if subject.kind in ("operator", "call") else 1
        if len({each.seen.site for each in found}) < needed:
            return self._absent(rule)
        if rule.wanted and all(describe(each.value) != rule.wanted for each in found):
            problems = (
                problem("checks.wrong", subject=subject, plot=False),
                problem("values.kind", Gap.KIND, actual=describe(found[-1].value), expected=rule.wanted),
            )
            return Outcome("wrong-value", problems, rule.message, found[-1].seen.site)
        return PASSED

    def _absent(self, rule: spec.Exists) -> Outcome:
        subject, attempt = rule.subject, self._attempt
        if (
            subject.kind == "result"
            and not subject.path
            and (errors := attempt.probed(replace(subject, kind="raised")))
        ):
            return self._raised(rule, errors[-1].seen)
        if rule.wanted == "function" and not subject.path:
            return self._no_function(subject.name, rule.message)
        diagnosis = "unanswered" if subject.kind in ("object", "answer") and not subject.path else "wrong-value"
        return _said(misses.missing(attempt, subject), rule.message, diagnosis)

    def _raised(self, rule: spec.Exists, raised: Seen) -> Outcome:
        """The author's expression ended in an error, or in no value at all when it ran out of time."""
        subject = rule.subject
        if not isinstance(raised.value, v.Text):
            return failed("timeout", "checks.raises", rule.message, subject=subject, error="", stopped=True)
        if raised.needs:
            return Outcome("runtime-error", needs=raised.needs)
        if raised.value.value == "NameError" and raised.parameter == subject.function != "":
            return self._no_function(subject.function, rule.message)
        return Outcome("runtime-error", advice=rule.message, raised=(subject, raised))

    def _no_function(self, name: str, message: str | None) -> Outcome:
        near = misses.near_name(self._attempt, name)
        return _said(problem("checks.no_function", name=name, near=near), message, "unanswered")

    def _is_compared(self, subject: Subject) -> bool:
        """An argument left to its default will do where its value is checked, and is right."""
        targets = self._attempt.expectations.all_targets(self._attempt.question)
        return any((each.subject.name, each.subject.argument) == (subject.name, subject.argument) for each in targets)

    def _any(self, rule: spec.AnyOf) -> Outcome:
        outcomes = []
        for part in rule.rules:
            outcomes.append(self._trial(part))
            if outcomes[-1].passed:
                return outcomes[-1]
        if doubtful := [each for each in outcomes if not each.failed]:
            return doubtful[0]
        tried = zip(rule.rules, outcomes, strict=True)
        nearest, _ = max(tried, key=lambda pair: (_nearness(pair[1]), self._steps_passed(pair[0])))
        outcome = self.rule(nearest)
        return replace(outcome, problems=(), advice=rule.message) if rule.message and outcome.failed else outcome

    def _steps_passed(self, rule: spec.Rule) -> int:
        return len(list(takewhile(lambda step: self._trial(step).passed, spec.leaves(rule, negated=False))))

    def _correct(self, check: spec.Rule, diagnose: spec.Rule) -> Outcome:
        verdict = self.rule(check)
        if not verdict.failed or verdict.diagnosis in ("typed-in", "unclear") or verdict.is_last_of_several:
            return verdict
        reason = self._trial(diagnose)
        is_vague = verdict.diagnosis != "unanswered" and all(
            each.gap in (Gap.VALUES, Gap.AMOUNT) for each in verdict.problems[1:]
        )
        if reason.passed or not ((is_vague and len(verdict.problems) != 1) or reason.advice):
            return verdict
        return replace(reason, diagnosis=verdict.diagnosis, match=verdict.match, site=reason.site or verdict.site)

    def _same_parameters(self, rule: spec.SameParameters) -> Outcome:
        attempt = self._attempt
        (wanted,) = attempt.expectations.targets(attempt.question, rule.as_equal)
        count = len(wanted.value.parameters) if isinstance(wanted.value, v.Function) else 0
        functions = (each.value for each in attempt.candidates(rule.subject) if isinstance(each.value, v.Function))
        if any(len(each.parameters) == count for each in functions):
            return PASSED
        return _said(problem("checks.parameters", name=rule.subject.name, count=count), rule.message)

    def _text(self, kind: Literal["source", "output"]) -> list[str]:
        """The output; or the source, both as written and evenly spaced."""
        events = self._attempt.runner.run().events(kind, self._attempt.place)
        joint = "\n" if kind == "source" else ""
        forms = ((each.value for each in events if each.seen.ordinal == form) for form in (0, 1))
        return [joint.join(text.value for text in form if isinstance(text, v.Text))[:_MAX_SEARCHED] for form in forms]

    def _choice(self, rule: spec.Choice) -> Outcome:
        if (choice := choices.chosen(self._attempt)) is None:
            return failed("unanswered", "checks.no_choice")
        if rule.correct is None:
            return unknown("few")
        number, site = choice
        message = rule.messages[number - 1] if number <= len(rule.messages) else None
        if number == rule.correct:
            return Outcome(advice=message)
        return replace(_said(problem("checks.wrong_choice"), message), site=site)


def _nearness(outcome: Outcome) -> int:
    """How close a failed alternative came to holding."""
    gaps = {each.gap for each in outcome.problems}
    if outcome.diagnosis == "typed-in" or Gap.FINISH in gaps:
        return 2
    return int(outcome.match is not None and Gap.KIND not in gaps)


def _said(ours: Problem, advice: str | None, diagnosis: str = "wrong-value") -> Outcome:
    """The author's message stands in place of ours."""
    return Outcome(diagnosis, advice=advice) if advice else Outcome(diagnosis, (ours,))


def _all(outcomes: Iterable[Outcome]) -> Outcome:
    """The first failure, or else the others together."""
    merged = PASSED
    for outcome in outcomes:
        if outcome.failed:
            return outcome
        merged = Outcome(
            problems=merged.problems or outcome.problems,
            advice=merged.advice or outcome.advice,
            match=outcome.match or merged.match,
            flags=merged.flags + outcome.flags,
            doubts=merged.doubts + outcome.doubts,
        )
    return merged
