"""Work that needs what the sandbox lacks, such as the network or a library, gets no verdict and so no zero."""

import re

from grader.checks import spec
from grader.evidence.record import Failure
from grader.exercise.analysis import without_comments
from grader.judge.attempt import Attempt
from grader.judge.outcome import Outcome

_WORD = re.compile(r"[^\W\d]\w*")
# What a line may set: the `x, y` of `x, y = ...`, the `x` of `x.append(...)`, or any name in an import or a `for`.
_SETS = re.compile(
    r"^[ \t]*(?:(?:import|from|for|with) (.{1,300})|(?:def|class) (\w+)|([\w, ()]{1,200})[-+*/]?=|(\w+)[.\[])",
    re.MULTILINE,
)


def unmet_need(attempt: Attempt, outcomes: list[Outcome]) -> str:
    """What stopped a cell on which a failed question may rest. Nothing when the question failed by itself."""
    wrong = [outcome for outcome in outcomes if outcome.failed]
    for failure in (each for each in attempt.unprobed_run.evidence.failures if each.needs):
        may_rest_on_it = attempt.place.holds(failure.step[0]) or _is_reached(attempt, failure)
        if may_rest_on_it and not any(is_beside_the_point(attempt, failure, outcome) for outcome in wrong):
            return failure.needs
    return next((outcome.needs for outcome in wrong if outcome.needs), "")


def is_beside_the_point(attempt: Attempt, failure: Failure, outcome: Outcome) -> bool:
    """Whether a later cell gave the wrong value, with nothing that the failing cell was to set."""
    if outcome.match is None or failure.fatal or outcome.match.candidate.seen.site[0] <= failure.step[0]:
        return False
    seen, cell = outcome.match.candidate.seen, without_comments(attempt.runner.cells[failure.step[0]].text)
    return set(re.findall(r"\w+", cell)).isdisjoint((seen.name, *seen.provenance.reads))


def _is_reached(attempt: Attempt, failure: Failure) -> bool:
    """Whether the question uses what an earlier cell was to set after its failure, directly or through other cells."""
    stopped, texts = failure.step[0], [without_comments(cell.text) for cell in attempt.runner.cells]
    if not 0 <= stopped < max(attempt.cells, default=0):
        return False
    unrun = texts[stopped].split("\n", failure.site[1] - 1)[-1] if failure.site[0] == stopped else texts[stopped]
    # The error's line may be the last of a statement, whose first line holds the name that it sets.
    affected = _names_set(texts[stopped] if not _SETS.match(unrun) or unrun[:1].isspace() else unrun)
    failures = attempt.unprobed_run.evidence.failures
    lacking = {each.step[0] for each in failures if each.error == "FileNotFoundError"}  # It may have been a download.
    for number in range(stopped + 1, max(attempt.cells) + 1):
        if number in lacking or not affected.isdisjoint(_WORD.findall(texts[number])):
            if number in attempt.cells:
                return True
            affected |= _names_set(texts[number])
    rules = (leaf for check in attempt.question.checks for leaf in spec.leaves(check.rule))
    return "import *" in unrun or any(isinstance(rule, spec.Test) and affected & set(rule.names) for rule in rules)


def _names_set(code: str) -> set[str]:
    words = _WORD.findall(" ".join(map(" ".join, _SETS.findall(code))))
    return set(words) - {"as", "import", "in"}
