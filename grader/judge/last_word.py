"""A right answer fails when the last value shown is a known mistake, unless showing it was no second guess."""

import re

from grader.compare.problem import Problem, problem
from grader.diagnose import arithmetic
from grader.diagnose.mix_ups import KINDS
from grader.evidence import values as v
from grader.evidence.plots import Plot
from grader.judge.attempt import Attempt
from grader.judge.bench import PLAIN, UNROUNDED, Mode
from grader.judge.mistakes import Mistakes, with_name
from grader.judge.outcome import Held, Outcome
from grader.judge.target import Target
from grader.judge.trace import Candidate

# Wrong as the answer, but no second guess when shown after it, as r² is after r, or n after a count.
_FAIR_TO_SHOW = {f"mistakes.{key}" for key in ("squared", "rooted", "unit", "shares", "every_row", "unfiltered")}
_CLAIMS = ("answer", "final")
_WORD = re.compile(r"\w+")


def last_word(attempt: Attempt, right: Held, mistakes: Mistakes) -> Outcome | None:
    target = right.target
    is_last_question = not attempt.is_shared or target.question is attempt.reference.questions[-1]
    # A number that follows a word, such as the heaviest group's mean, is no other guess at the word.
    if isinstance(target.value, Plot | v.Text) or target.subject.path or not is_last_question:
        return None
    shown = _shown(attempt, right, right.mode)
    if not shown or shown[-1].key == right.candidate.key:
        return None
    mode = UNROUNDED if attempt.rounds and not target.is_rounded else PLAIN
    shown = _shown(attempt, right, mode)
    if not shown or target.is_same(shown[-1].value, target.value):
        return None
    answers = [each for each in shown if target.is_same(each.value, target.value)]
    # "76.2%" is one value shown, which is read in two ways.
    readings = shown[-2:] if shown[-1].seen.kind == "percent" else shown[-1:]
    harmless = _restatements(target, bool(answers)) + attempt.reference.given_values
    if any(target.is_same(each.value, other) for each in readings for other in harmless):
        return None
    held = Held(target, shown[-1], mode)
    caption = _caption(attempt, held)
    is_claimed = not caption.isdisjoint(_CLAIMS)
    # A look at another column or group is no second guess. Nor is another summary, once the answer has been shown.
    second_guesses = () if answers else ("function", "setting")
    named = mistakes.name(attempt, held, KINDS if is_claimed else second_guesses)
    if named is None:
        return None
    if not is_claimed and named.problem and named.problem.key in _FAIR_TO_SHOW:
        return None
    if not is_claimed and answers and _is_a_remark(attempt, held, answers[-1], named.problem, caption):
        return None
    outcome = Outcome("wrong-value", (problem("checks.last_word"),), target.rule.message, shown[-1].seen.site, held)
    return with_name(outcome, named)


def _shown(attempt: Attempt, right: Held, mode: Mode) -> list[Candidate]:
    cell = max(right.candidate.seen.step[0], right.candidate.seen.site[0])
    return [
        each
        for each in attempt.shown(mode)
        if each.seen.kind not in ("label", "plot") and not isinstance(each.value, v.Text)
        if attempt.place.moments != "cell" or each.seen.step[0] <= cell
    ]


def _restatements(target: Target, is_shown: bool) -> list[v.Value]:
    found = arithmetic.restatements(target.value) if is_shown else []
    if target.is_rounded:  # The unrounded value is only working, and so are its restatements.
        exact = target.on(UNROUNDED) or target.value
        found += [exact, *arithmetic.restatements(exact)]
    return found


def _caption(attempt: Attempt, last: Held) -> set[str]:
    """The words that are shown with it."""
    shown = attempt.runs[last.mode].events("value", attempt.place)
    texts = (each.value for each in shown if each.seen.step == last.candidate.seen.step)
    return {word for text in texts if isinstance(text, v.Text) for word in _WORD.findall(text.value.lower())}


def _is_a_remark(attempt: Attempt, last: Held, answer: Candidate, why: Problem | None, caption: set[str]) -> bool:
    """As "Median: 4.05" is after a mean, or "Variance: 0.65" after the standard deviation worked out from it."""
    target, trace = last.target, attempt.runs[last.mode]
    if why and why.key == "mistakes.lookalike" and why.facts["used"] in (*caption, "pvalue", "statistic"):
        return True
    if why and why.facts.get("absolute") and caption:  # As in "So they are 0.68 kg lighter".
        return True
    variables = trace.assigned(attempt.place)
    holders = [answer, *(each for each in variables if target.is_same(each.value, target.value))]
    read = {word for each in holders for word in _WORD.findall(attempt.line_at(*each.seen.site[:2]).partition("=")[2])}
    return any(
        each.seen.name in read
        and not caption.isdisjoint(each.seen.name.lower().split("_"))
        and target.is_same(each.value, last.candidate.value)
        for each in variables
    )
