"""Tells an author why a question cannot be graded, with the line of the exercise at fault."""

from dataclasses import replace
from typing import TYPE_CHECKING

from grader.checks import spec
from grader.checks.spec import Equal, Subject
from grader.compare.shapes import describe, unrecorded
from grader.errors import ExerciseError
from grader.evidence import values as v
from grader.evidence.record import Failure
from grader.evidence.restore import restore
from grader.exercise.spec import Question
from grader.expect.solution import Solution
from grader.expect.solution_target import SolutionTarget

if TYPE_CHECKING:
    from grader.expect.from_solution import SolutionExpectations

MOST_CELLS = 1 << 26
_STOPPED = {
    "timeout": "takes longer than the exercise's `timeout`",
    "memory": "needs more than the exercise's `memory`",
    "disk": "writes too much to disk",
    "threads": "starts too many threads",
    "crash": "ends the Python process",
}


def check_question(expectations: "SolutionExpectations", question: Question) -> None:
    """Raises ExerciseError unless the solution has all that the question's checks ask for."""
    path, checks = expectations.exercise.path, expectations.checks(question)
    targets = expectations.all_targets(question)
    functions = [each for each in targets if isinstance(each.value, v.Function) and each.subject.kind == "object"]
    if len(checks) == len(functions) and all(isinstance(check.rule, Equal) for check in checks):
        cause = "this question checks nothing: end the solution with an expression, or name variables with expect="
        if functions:
            chain = f'ex().check_expr("{functions[0].subject.name}(...)").check_result().check_equal()'
            cause = f"a function is checked by calling it: add {chain}"
        raise ExerciseError(path, question.solution.place(), cause)
    for check in checks:
        for rule in spec.leaves(check.rule):
            for target in expectations.targets(question, rule) if isinstance(rule, Equal) else ():
                if why := _why_unusable(target):
                    raise ExerciseError(path, check.place, why)
        for rule in check.rule.rules if isinstance(check.rule, spec.AllOf) else [check.rule]:
            if isinstance(rule, spec.Exists):
                solution = expectations.solution(question, rule.subject.solution)
                if not solution.find(rule.subject):
                    raise ExerciseError(path, check.place, _absence(rule.subject, solution))


def uncomparable(expectations: "SolutionExpectations", question: Question) -> ExerciseError | None:
    """Such a value costs its own question, and the others are still graded."""
    for check in expectations.checks(question):
        rules = (rule for rule in spec.leaves(check.rule) if isinstance(rule, Equal))
        for target in (target for rule in rules for target in expectations.targets(question, rule) if target.found):
            if (part := unrecorded(target.value)) is not None:
                why = f"value is a {part.kind}, which cannot be compared: check something computed from it"
                if part.shape is not None:
                    why = f"{describe(part)} has more than {MOST_CELLS:,} values, which is too many to compare"
                return ExerciseError(expectations.exercise.path, check.place, f"the solution's {why}")
    return None


def stopped(failure: Failure) -> str:
    """For an author."""
    hint = f". Did you mean {failure.likely!r}?" if failure.likely not in ("", failure.unknown) else ""
    return _STOPPED.get(failure.kind) or f"raises {failure.error}: {failure.message}{hint}"


def _why_unusable(target: SolutionTarget) -> str | None:
    if target.found is None:
        return _absence(target.subject, target.solution)
    if target.rule.test:
        try:
            target.rule.test(restore(target.value), restore(target.value))
        except Exception as error:
            return f"on the solution's own value, this check's function raises {type(error).__name__}: {error}"
    return None


def _absence(subject: Subject, solution: Solution) -> str:
    if failures := solution.runner.run().evidence.failures:
        return f"the code in override_solution() {stopped(failures[0])}"
    if subject.path and solution.find(replace(subject, path=())):
        return f"the solution's value has no column or element {subject.path[-1]!r}"
    if subject.kind == "argument" and (arguments := solution.arguments(subject)):
        known = ", ".join(each.seen.parameter or str(each.seen.position) for each in arguments)
        return f"the solution's {subject.name}() has no argument {subject.argument!r}; it has {known}"
    if subject.is_probed:
        error = solution.value(replace(subject, kind="raised", path=()))
        return f"after the solution, {subject.name} raises {error.value if isinstance(error, v.Text) else 'no error'}"
    times = f" {subject.index} times" if subject.index and subject.index > 1 else ""
    return {
        "object": f"the solution does not define {subject.name}",
        "answer": "the solution has no answer: end it with an expression",
        "operator": f"the solution does not use the operator {subject.name}{times}",
    }.get(subject.kind, f"the solution does not call {subject.name}(){times}")
