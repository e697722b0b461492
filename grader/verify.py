"""Tests an exercise against itself. `grader verify` and the pytest plugin both run these cases."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from grader.checks import spec
from grader.compare.tolerance import Tolerance
from grader.compare.values import Standard, compare
from grader.evidence.values import Value
from grader.exercise.spec import Code, Exercise, Mistake, Question
from grader.judge import Grader
from grader.judge.attempt import Attempt
from grader.judge.follow import Follower
from grader.judge.reference import Reference
from grader.judge.solution import Solution


@dataclass(frozen=True)
class Finding:
    text: str
    is_fault: bool = True  # Otherwise it is worth knowing, and the exercise is sound.


@dataclass(frozen=True)
class Case:
    name: str
    place: int | str
    run: Callable[[Grader], Iterator[Finding]]  # Raises ExerciseError when the solution cannot be used.


def cases(exercise: Exercise) -> list[Case]:
    found = [Case("script", 1, _as_a_script)]
    for question in exercise.questions:
        if question.manual:
            continue
        tests = {"solution": _solution, "starter": _starter, "repeatable": _repeatable, "twins": _twins}
        own = [Case(name, question.solution.place(), partial(test, question)) for name, test in tests.items()]
        for number, code in enumerate(question.accepts, 1):
            own.append(Case(f"accept-{number}", code.place(), partial(_accept, question, code)))
        for number, mistake in enumerate(question.mistakes, 1):
            own.append(Case(f"mistake-{number}", mistake.code.place(), partial(_mistake, question, mistake)))
        own.append(Case("variations", question.solution.place(), partial(_variations, question)))
        found += [Case(f"{question.id}-{case.name}", case.place, case.run) for case in own]
    return found


def _why_it_fails(grader: Grader, question: Question, code: str) -> str | None:
    """Why it fails as the question's cell in a notebook whose earlier answers are right, or None when it passes."""
    examiner = grader.examiner()
    reference, follower = examiner.reference, Follower()
    with reference.program(question, code) as runs:
        for each in reference.questions[: reference.cell_of(question) + 1]:
            told = examiner.examine(Attempt(reference, each, runs), follower, hidden=True).explanation
    return grader.wording.sentences(told.problems) if told.diagnosis else None


def _as_a_script(grader: Grader) -> Iterator[Finding]:
    """One that fails in its own cell too is the `solution` case's to report."""
    reference = grader.examiner().reference
    result = grader.grade("\n".join(cell.text for cell in reference.cells))
    if result.fault:
        yield Finding(f"the solutions, handed in as one script, could not be graded: {result.fault}")
    for question, each in zip(grader.exercise.questions, result.questions, strict=True):
        if each.status == "failed" and _why_it_fails(grader, question, question.solution.source) is None:
            yield Finding(f"the solutions, handed in as one script, fail {each.id}: {each.message}")


def _solution(question: Question, grader: Grader) -> Iterator[Finding]:
    if (message := _why_it_fails(grader, question, question.solution.source)) is not None:
        yield Finding(f"the solution fails its own checks: {message}")


def _accept(question: Question, code: Code, grader: Grader) -> Iterator[Finding]:
    if (message := _why_it_fails(grader, question, code.source)) is not None:
        yield Finding(f"this answer should be accepted, but it fails: {message}")


def _starter(question: Question, grader: Grader) -> Iterator[Finding]:
    if _why_it_fails(grader, question, question.starter) is None:
        yield Finding("the untouched starter passes, so the checks ask nothing of the student")


def _mistake(question: Question, mistake: Mistake, grader: Grader) -> Iterator[Finding]:
    message = _why_it_fails(grader, question, mistake.code.source)
    if message is None:
        yield Finding("this mistake passes")
    elif mistake.hint and " ".join(mistake.hint.split()) not in message:
        yield Finding(f"this mistake does not get its hint. It is told: {message}")


def _repeatable(question: Question, grader: Grader) -> Iterator[Finding]:
    reference = grader.examiner().reference
    again = reference.solution_in(reference.program(question, question.solution.source), question)
    for target in reference.all_targets(question):
        if target.subject.solution is None and not _is_same(again.value(target.subject), target.value, 1e-12):
            yield Finding("the solution gives another value each time it runs. Does it read the clock?")
            return


def _twins(question: Question, grader: Grader) -> Iterator[Finding]:
    reference = grader.examiner().reference
    targets, kinds = reference.all_targets(question), reference.bench.twins
    if targets and kinds and not any(target.moves_on(kind) for kind in kinds for target in targets):
        is_authored = kinds == ("authored",)
        if is_authored or grader.exercise.datasets:
            yield Finding("the twin data do not move the answer, so a typed-in answer would pass", is_authored)


def _variations(question: Question, grader: Grader) -> Iterator[Finding]:
    examiner = grader.examiner()
    reference, targets = examiner.reference, examiner.reference.all_targets(question)
    rules = [leaf for check in question.checks for leaf in spec.leaves(check.rule)]
    if all(isinstance(rule, spec.NoError | spec.Choice) for rule in rules) or any(each.is_random for each in targets):
        return
    # An author who has loosened a check means other values to pass.
    is_loose = any(
        each.rule.test or each.subject.solution or not each.standard.tolerance.keeps_integers_exact for each in targets
    )
    accepted = {code.source.strip() for code in question.accepts}
    variants = examiner.mistakes.variants(question)
    with variants.seat:
        wrong = [
            variation
            for variation, solution in variants.usual
            if variation.is_own and variation.source.strip() not in accepted and _differs(reference, question, solution)
        ]
    for variation in wrong:
        if _why_it_fails(grader, question, variation.source) is None:
            yield Finding(f"the checks let a wrong variation through: {variation.line}", not is_loose)


def _differs(reference: Reference, question: Question, variation: Solution) -> bool:
    """Whether it runs, and ends in another value than the solution does."""
    own = reference.solution(question)
    if not own.answers(assigned=False) and reference.all_targets(question):
        subjects = [
            spec.Subject("object", each.subject.name)
            for each in reference.all_targets(question)
            if each.subject.kind == "object"
        ]
    else:
        subjects = [spec.Subject("answer")]
    pairs = [(variation.value(subject), own.value(subject)) for subject in subjects]
    has_noise = any(each.noise for each in reference.all_targets(question))
    return any(varied and right and not _is_same(varied, right, 1e-6, 1e-9 * has_noise) for varied, right in pairs)


def _is_same(one: Value | None, other: Value, rtol: float, noise: float = 0) -> bool:
    return one is not None and (one == other or compare(one, other, Standard(Tolerance(rtol, noise=noise))) is None)
