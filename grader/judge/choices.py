"""Multiple choice: the last value that is shown or assigned is the choice, as a number or a letter."""

import re

from grader.checks import spec
from grader.evidence import values as v
from grader.evidence.record import Site
from grader.judge.attempt import Attempt


def chosen(attempt: Attempt) -> tuple[int, Site] | None:
    found = sorted(
        filter(attempt.is_own, attempt.candidates(spec.Subject("answer"))), key=lambda each: each.seen.site[:2]
    )
    choices = [(number, each.seen.site) for each in found if (number := _number_of(each.value))]
    if attempt.is_shared:  # The choices of a script go to its multiple-choice questions in order.
        asking = [
            question
            for question in attempt.expectations.questions
            if any(isinstance(leaf, spec.Choice) for check in question.checks for leaf in spec.leaves(check.rule))
        ]
        choices = list({site[:2]: (number, site) for number, site in choices}.values())
        choices = choices[asking.index(attempt.question) :][:1] if len(asking) > 1 else choices
    return choices[-1] if choices else None


def _number_of(value: v.Value) -> int | None:
    text = str(value.value).strip(" ().").lower() if isinstance(value, v.Text | v.Number) else ""
    if re.fullmatch("[a-z]", text):
        return ord(text) - ord("a") + 1
    return int(text) if re.fullmatch("[1-9]|1[0-9]|2[0-6]", text) else None
