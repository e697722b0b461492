"""Judges each kind of rule."""

import builtins
import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import takewhile
from typing import Literal

from grader.checks import spec
from grader.checks.spec import Subject
from grader.compare.problem import Problem, problem
from grader.compare.shapes import describe
from grader.diagnose.errors import explain_trial
from grader.evidence import values as v
from grader.evidence.record import Failure, Seen
from grader.judge.attempt import Attempt
from grader.judge.bench import PLAIN
from grader.judge.follow import Follower
from grader.judge.last_word import last_word
from grader.judge.matching import match
from grader.judge.mistakes import Mistakes
from grader.judge.outcome import PASSED, Held, Outcome, failed
from grader.judge.patterns import count_matches
from grader.judge.target import Target
from grader.judge.trace import Place
from grader.judge.twins import came_from_the_data

_VAGUE = ("checks.wrong", "values.differs", "values.elements", "values.length", "values.rows")
# Faults of a value whose content is right, and of one that is not even the right sort of thing.
_NEAR = re.compile(
    r"values\.(?:order|spelling|\w+_round\w+)|plots\.(?:\w+_text|not_\w+|other_(?:colours|orientation|order|limits|bins|scale))"
)
_FAR = ("values.kind", "plots.wrong_kind")
_MAX_SEARCHED = 200_000  # Characters that an author's pattern is run over.


class Judge:
    """Without `mistakes` and `follower`, only values are compared: that is how the author's own code is judged."""

    def __init__(self, attempt: Attempt, mistakes: Mistakes | None = None, follower: Follower | None = None) -> None:
        self._attempt, self._mistakes, self._follower = attempt, mistakes, follower

    def rule(self, rule: spec.Rule) -> Outcome:
        match rule:
            case spec.Equal():
                return _all(
                    self._equal(target) for target in self._attempt.reference.targets(self._attempt.question, rule)
                )
            case spec.Exists():
                return self._exists(rule)
            case spec.AllOf():
                return _all(map(self.rule, rule.rules))
            case spec.AnyOf():
                return self._any(rule)
            case spec.NoneOf():
                found = any(Judge(self._attempt).rule(part).passed for part in rule.rules)
                return (
                    failed("wrong-value", "checks.forbidden", rule.message, explained=bool(rule.message))
                    if found
                    else PASSED
                )
            case spec.Correct():
                return self._correct(*rule.rules)
            case spec.SameParameters():
                return self._same_parameters(rule)
            case spec.Matches():
                return self._matches(rule)
            case spec.Imports():
                names = [each.seen.name for each in self._attempt.runs[PLAIN].events("import", Place("end"))]
                found = any(f"{name}.".startswith(f"{rule.package}.") for name in names)
                return PASSED if found else _said("checks.not_imported", rule.message, package=rule.package)
            case spec.NoError():
                is_clean = not self._attempt.runs[PLAIN].failures(self._attempt.place)
                return PASSED if is_clean else Outcome("runtime-error", advice=rule.message)
            case spec.Choice():
                return self._choice(rule)

    def _equal(self, target: Target) -> Outcome:
        attempt, follower = self._attempt, self._follower
        outcome, held = match(attempt, target, simulate=False)
        if held is None and outcome.diagnosis == "wrong-value" and target.is_random:
            settled = follower.after_simulation(attempt, target) if follower else None
            outcome, held = settled or match(attempt, target)
        if held is None and outcome.diagnosis == "wrong-value":
            tied = (match(attempt, each, simulate=False) for each in attempt.reference.tied_with(target))
            outcome, held = next((found for found in tied if found[1]), (outcome, None))
        if held is None and target.subject.kind == "shown" and self._shows_own_value(target):
            return PASSED
        if held is None and follower and outcome.diagnosis in ("wrong-value", "typed-in"):
            outcome = follower.carry(attempt, target) or outcome
        elif held and self._mistakes and target.subject.kind == "answer":
            outcome = last_word(attempt, held, self._mistakes) or outcome
        if follower:
            follower.remember(attempt, outcome, held)
        return outcome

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
                    return came_from_the_data(attempt, Held(target, shown, PLAIN)) is not False
        return False

    def _exists(self, rule: spec.Exists) -> Outcome:
        subject, attempt = rule.subject, self._attempt
        found = attempt.candidates(subject)
        if subject.kind == "argument" and not subject.path and not self._is_compared(subject):
            found = [each for each in found if each.seen.kind == "argument"]
        if len({each.seen.site for each in found}) < (
            subject.index or 1 if subject.kind in ("operator", "call") else 1
        ):
            errors = (
                attempt.probed(replace(subject, kind="raised")) if subject.kind == "result" and not subject.path else []
            )
            if errors:
                return self._raised(rule, errors[-1].seen)
            diagnosis = "unanswered" if subject.kind in ("object", "answer") and not subject.path else "wrong-value"
            if rule.wanted == "function" and not subject.path:
                return self._no_function(subject.name, rule.message)
            if attempt.is_set_only_in_a_block(subject):
                return _said("checks.only_in_a_block", rule.message, diagnosis, name=subject.name)
            return _said("checks.missing", rule.message, diagnosis, subject=subject, near=attempt.near_name(subject))
        if rule.wanted and all(describe(each.value) != rule.wanted for each in found):
            problems = (
                problem("checks.wrong", subject=subject, plot=False),
                problem("values.kind", actual=describe(found[-1].value), expected=rule.wanted),
            )
            return Outcome("wrong-value", problems, rule.message, found[-1].seen.site)
        return PASSED

    def _raised(self, rule: spec.Exists, seen: Seen) -> Outcome:
        subject, attempt = rule.subject, self._attempt
        if not isinstance(seen.value, v.Text):
            return failed("timeout", "checks.raises", rule.message, subject=subject, error="", stopped=True)
        error = seen.value.value if seen.value.value in dir(builtins) else ""
        if error == "NameError" and seen.parameter == subject.function != "":
            return self._no_function(subject.function, rule.message)
        failure = Failure("runtime", seen.step, seen.site, error, seen.text, seen.parameter)
        advice = explain_trial(failure, attempt.line_at(*seen.site[:2]), attempt.runs.source) if error else None
        problems = (problem("checks.raises", subject=subject, error=error, stopped=False), *filter(None, [advice]))
        return Outcome("runtime-error", problems, rule.message, seen.site if error else None)

    def _no_function(self, name: str, message: str | None) -> Outcome:
        near = self._attempt.near_name(Subject("object", name))
        return _said("checks.no_function", message, "unanswered", name=name, near=near)

    def _is_compared(self, subject: Subject) -> bool:
        """An argument left to its default will do where its value is checked, and is right."""
        targets = self._attempt.reference.all_targets(self._attempt.question)
        return any((each.subject.name, each.subject.argument) == (subject.name, subject.argument) for each in targets)

    def _any(self, rule: spec.AnyOf) -> Outcome:
        outcomes = []
        for part in rule.rules:
            outcomes.append(Judge(self._attempt, self._mistakes).rule(part))
            if outcomes[-1].passed:
                return outcomes[-1]
        tried = zip(rule.rules, outcomes, strict=True)
        part, best = max(tried, key=lambda pair: (_nearness(pair[1]), self._steps_passed(pair[0])))
        best = self.rule(part) if self._follower else best
        return replace(best, problems=(), advice=rule.message) if rule.message and not best.passed else best

    def _steps_passed(self, rule: spec.Rule) -> int:
        steps = spec.leaves(rule, negated=False)
        return len(list(takewhile(lambda step: Judge(self._attempt).rule(step).passed, steps)))

    def _correct(self, check: spec.Rule, diagnose: spec.Rule) -> Outcome:
        verdict = self.rule(check)
        if verdict.passed or verdict.diagnosis in ("typed-in", "known-mistake"):
            return verdict
        reason = Judge(self._attempt).rule(diagnose)
        says_why = verdict.diagnosis == "unanswered" or any(each.key not in _VAGUE for each in verdict.problems)
        if reason.passed or (says_why and not reason.advice):
            return verdict
        return replace(reason, diagnosis=verdict.diagnosis, wrong=verdict.wrong, site=reason.site or verdict.site)

    def _same_parameters(self, rule: spec.SameParameters) -> Outcome:
        wanted = self._attempt.reference.solution(self._attempt.question, rule.subject.solution).value(rule.subject)
        counts = [
            len(each.value.parameters)
            for each in self._attempt.candidates(rule.subject)
            if isinstance(each.value, v.Function)
        ]
        count = len(wanted.parameters) if isinstance(wanted, v.Function) else 0
        return (
            PASSED if count in counts else _said("checks.parameters", rule.message, name=rule.subject.name, count=count)
        )

    def _matches(self, rule: spec.Matches) -> Outcome:
        texts, bench = dict.fromkeys(self._text(rule.text)), self._attempt.runs.bench
        is_found = any(count_matches(rule.pattern, text, bench) >= rule.times for text in texts)
        return PASSED if is_found else _said(f"checks.{rule.text}_lacks", rule.message)

    def _text(self, kind: Literal["source", "output"]) -> list[str]:
        """The output; or the source, both as written and evenly spaced."""
        events = self._attempt.runs[PLAIN].events(kind, self._attempt.place)
        joint = "\n" if kind == "source" else ""
        forms = ((each.value for each in events if each.seen.ordinal == form) for form in (0, 1))
        return [joint.join(text.value for text in form if isinstance(text, v.Text))[:_MAX_SEARCHED] for form in forms]

    def _choice(self, rule: spec.Choice) -> Outcome:
        attempt = self._attempt
        found = sorted(
            filter(attempt.is_own, attempt.candidates(Subject("answer"))), key=lambda each: each.seen.site[:2]
        )
        choices = [(number, each.seen.site) for each in found if (number := _choice_number(each.value))]
        if attempt.is_shared:  # The choices of a script go to its multiple-choice questions in order.
            asking = [
                q
                for q in attempt.reference.questions
                if any(isinstance(leaf, spec.Choice) for check in q.checks for leaf in spec.leaves(check.rule))
            ]
            choices = list({site[:2]: (number, site) for number, site in choices}.values())
            choices = choices[asking.index(attempt.question) :][:1] if len(asking) > 1 else choices
        if not choices:
            return failed("unanswered", "checks.no_choice")
        number, site = choices[-1]
        message = rule.messages[number - 1] if number <= len(rule.messages) else None
        if number == rule.correct:
            return Outcome(advice=message)
        return replace(_said("checks.wrong_choice", message), site=site)


def _nearness(outcome: Outcome) -> int:
    """How close a failed alternative came to holding."""
    keys = [each.key for each in outcome.problems]
    if outcome.diagnosis in ("typed-in", "known-mistake") or any(map(_NEAR.fullmatch, keys)):
        return 2
    return int(outcome.wrong is not None and not any(key in _FAR for key in keys))


def _choice_number(value: v.Value) -> int | None:
    text = str(value.value).strip(" ().").lower() if isinstance(value, v.Text | v.Number) else ""
    if re.fullmatch("[a-z]", text):
        return ord(text) - ord("a") + 1
    return int(text) if re.fullmatch("[1-9]|1[0-9]|2[0-6]", text) else None


def _said(key: str, advice: str | None, diagnosis: str = "wrong-value", **facts: object) -> Outcome:
    """The author's message stands in place of ours."""
    return Outcome(diagnosis, advice=advice) if advice else Outcome(diagnosis, (Problem(key, facts),))


def _all(outcomes: Iterable[Outcome]) -> Outcome:
    """The first failure, or the passes together."""
    merged = PASSED
    for outcome in outcomes:
        if not outcome.passed:
            return outcome
        if outcome is not PASSED:
            merged = Outcome(
                None,
                merged.problems or outcome.problems,
                merged.advice or outcome.advice,
                flags=merged.flags + outcome.flags,
            )
    return merged
