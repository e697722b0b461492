"""Work that needs what the sandbox lacks, such as the network or a library, gets no verdict and so no zero."""

import re

from grader.evidence.record import Failure
from grader.exercise.analysis import without_comments
from grader.judge.attempt import Attempt
from grader.judge.outcome import Outcome


def unmet_need(attempt: Attempt, outcomes: list[Outcome]) -> str:
    """What stopped a cell on which a failed question may rest. Nothing when the question failed by itself."""
    wrong = [outcome for outcome in outcomes if outcome.failed]
    for failure in attempt.unprobed_run.evidence.failures:
        comes_first = failure.needs and failure.step[0] <= max(attempt.cells, default=0)
        if comes_first and not any(is_beside_the_point(attempt, failure, outcome) for outcome in wrong):
            return failure.needs
    return next((outcome.needs for outcome in wrong if outcome.needs), "")


def is_beside_the_point(attempt: Attempt, failure: Failure, outcome: Outcome) -> bool:
    """Whether a later cell gave the wrong value, with nothing that the failing cell was to set."""
    if outcome.match is None or failure.fatal or outcome.match.candidate.seen.site[0] <= failure.step[0]:
        return False
    seen, cell = outcome.match.candidate.seen, without_comments(attempt.runner.cells[failure.step[0]].text)
    return set(re.findall(r"\w+", cell)).isdisjoint((seen.name, *seen.provenance.reads))
