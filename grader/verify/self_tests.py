"""The cases that `grader verify` and the pytest plugin both run."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from grader import trees
from grader.checks import spec
from grader.compare.tolerance import Tolerance
from grader.compare.values import Standard, compare
from grader.evidence.plots import Plot
from grader.evidence.requests import Plan, Source
from grader.evidence.values import Value
from grader.exercise import analysis
from grader.exercise.spec import Code, Exercise, Given, Mistake, Question
from grader.expect.author_errors import stopped
from grader.expect.from_solution import SolutionExpectations
from grader.expect.solution import Solution
from grader.feedback.explanation import explain
from grader.grading import Grader
from grader.judge.attempt import attempt_at
from grader.judge.carried import CarriedValues
from grader.judge.verdict import Verdict
from grader.runner.modes import PLAIN
from grader.runner.runner import Runner
from grader.verify.rewritings import rewritings

_Read = TypeVar("_Read")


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
        if question.by_tests:
            tests = {"solution": _solution} if question.solution.source else {}
            tests["starter"] = _starter
        own = [Case(name, question.solution.place(), partial(test, question)) for name, test in tests.items()]
        for number, code in enumerate(question.accepts, 1):
            own.append(Case(f"accept-{number}", code.place(), partial(_accept, question, code)))
        for number, code in enumerate(question.alternatives, 1):
            own.append(Case(f"alternative-{number}", code.place(), partial(_accept, question, code)))
        for number, mistake in enumerate(question.mistakes, 1):
            own.append(Case(f"mistake-{number}", mistake.code.place(), partial(_mistake, question, mistake)))
        if not question.by_tests:
            own.append(Case("variations", question.solution.place(), partial(_variations, question)))
            own.append(Case("rewritings", question.solution.place(), partial(_rewritings, question)))
        found += [Case(f"{question.id}-{case.name}", case.place, partial(_if_usable, question, case)) for case in own]
    return found + [Case("given", 1, _givens)] * any(question.givens for question in exercise.questions)


def _if_usable(question: Question, case: Case, grader: Grader) -> Iterator[Finding]:
    if (fault := grader.answer_key().expectations.faults.get(question)) is None:
        yield from case.run(grader)
    elif case.name == "solution":
        yield Finding(f"{fault}. Until then, this question is marked by hand")


def _givens(grader: Grader) -> Iterator[Finding]:
    """Given code runs after the solutions above it, and fails only where it is marked `raises`."""
    blocks: list[Given | Code] = []
    for question in grader.exercise.questions:
        blocks += question.givens
        if not question.solution.source.strip() and not question.manual:
            break  # What follows may rest on an answer that nobody has written.
        blocks += [] if question.manual else [question.solution]
    cells = tuple(Source((each.code if isinstance(each, Given) else each).source) for each in blocks)
    evidence = Runner(grader.answer_key().expectations.prepared, cells, Plan()).run().evidence
    failures = {failure.step[0]: failure for failure in evidence.failures}
    for number, given in enumerate(blocks):
        if isinstance(given, Given) and given.raises != (number in failures):
            what = "is marked `raises`, but runs" if given.raises else stopped(failures[number])
            yield Finding(
                f"the given code ({given.code.place() if given.code.cell else f'line {given.code.line}'}) {what}",
                is_fault=not given.raises,
            )


def _verdict(grader: Grader, question: Question, code: str, read: Callable[[Verdict], _Read]) -> _Read:
    """Judges `code` as the question's cell, in a notebook whose earlier answers are right."""
    key = grader.answer_key()
    expectations, carried = key.expectations, CarriedValues()
    with expectations.program(question, code) as runner:
        for each in expectations.questions[: expectations.cell_of(question) + 1]:
            if each is question or not (each.by_tests or each in expectations.faults):
                verdict = key.scorer.verdict(attempt_at(expectations, each, runner), carried, hidden=True)
        return read(verdict)


def _why_it_fails(grader: Grader, question: Question, code: str) -> str | None:
    """What a student would be told, or None when the code passes."""

    def message(verdict: Verdict) -> str | None:
        return (
            grader.wording.sentences(explain(verdict, grader.answer_key().mistakes).problems)
            if verdict.failed
            else None
        )

    return _verdict(grader, question, code, message)


def _passes(grader: Grader, question: Question, code: str) -> bool:
    return _verdict(grader, question, code, lambda verdict: not verdict.failed)


def _as_a_script(grader: Grader) -> Iterator[Finding]:
    """One that fails in its own cell too is the `solution` case's to report."""
    expectations = grader.answer_key().expectations
    result = grader.grade("\n".join(cell.text for cell in expectations.cells))
    if result.fault:
        yield Finding(f"the solutions, handed in as one script, could not be graded: {result.fault}")
    for question, each in zip(grader.exercise.questions, result.questions, strict=True):
        if each.status == "failed" and question.solution.source and _passes(grader, question, question.solution.source):
            yield Finding(f"the solutions, handed in as one script, fail {each.id}: {each.message}")


def _solution(question: Question, grader: Grader) -> Iterator[Finding]:
    if (message := _why_it_fails(grader, question, question.solution.source)) is not None:
        yield Finding(f"the solution fails its own checks: {message}")


def _accept(question: Question, code: Code, grader: Grader) -> Iterator[Finding]:
    if (message := _why_it_fails(grader, question, code.source)) is not None:
        yield Finding(f"this answer should be accepted, but it fails: {message}")


def _starter(question: Question, grader: Grader) -> Iterator[Finding]:
    if _passes(grader, question, question.starter):
        yield Finding("the untouched starter passes, so the checks ask nothing of the student")


def _mistake(question: Question, mistake: Mistake, grader: Grader) -> Iterator[Finding]:
    message = _why_it_fails(grader, question, mistake.code.source)
    if message is None:
        yield Finding("this mistake passes")
    elif mistake.hint and " ".join(mistake.hint.split()) not in message:
        yield Finding(f"this mistake does not get its hint. It is told: {message}")


def _repeatable(question: Question, grader: Grader) -> Iterator[Finding]:
    expectations = grader.answer_key().expectations
    again = expectations.solution(question, question.solution.source)
    for target in expectations.all_targets(question):
        if target.subject.solution is None and not _is_same(again.value(target.subject), target.value, 1e-12):
            yield Finding("the solution gives another value each time it runs. Does it read the clock?")
            return


def _twins(question: Question, grader: Grader) -> Iterator[Finding]:
    expectations = grader.answer_key().expectations
    targets, kinds = expectations.all_targets(question), expectations.prepared.twins
    if targets and kinds and not any(target.moves_on(kind) for kind in kinds for target in targets):
        is_authored = kinds == ("authored",)
        if is_authored or grader.exercise.datasets:
            yield Finding("the twin data do not move the answer, so a typed-in answer would pass", is_authored)


def _rewritings(question: Question, grader: Grader) -> Iterator[Finding]:
    """A rejected rewriting is only a note, since the author may mean to demand one method."""
    expectations = grader.answer_key().expectations
    targets, solution = expectations.all_targets(question), question.solution.source
    if not targets or any(each.is_random() for each in targets):
        return
    subjects = [subject for check in question.checks for subject in spec.subjects(check.rule)]
    probed = (analysis.names_read(trees.parse(subject.name)) for subject in subjects if subject.is_probed)
    kept = set(expectations.given_values()).union(
        expectations.prepared.plan.names, re.findall(r"\w+", question.starter), *probed
    )
    shows_answer = any(each.subject.kind == "answer" and not isinstance(each.value, Plot) for each in targets)

    def is_rejected(verdict: Verdict) -> bool:
        has_error = verdict.attempt.failures or any(outcome.raised for outcome in verdict.outcomes.values())
        return verdict.failed and not has_error

    for rewriting in rewritings(solution, kept, shows_answer):
        if _verdict(grader, question, rewriting.source, is_rejected):
            message = _why_it_fails(grader, question, rewriting.source)
            yield Finding(f"the solution fails with {rewriting.change}. It is told: {message}", is_fault=False)
    if any(each.is_rounded() for each in targets) and not re.search(
        "round|decimal|nearest|digit|figure|whole", question.prompt.lower()
    ):
        yield Finding(
            "the solution rounds, so students must round alike, but the prompt does not seem to say so", False
        )
    if any(each.has_untried_ties() for each in targets):
        yield Finding("so many rows tie that some right answers will fail: say in the prompt how ties fall", False)


def _variations(question: Question, grader: Grader) -> Iterator[Finding]:
    key = grader.answer_key()
    expectations, targets = key.expectations, key.expectations.all_targets(question)
    rules = [leaf for check in question.checks for leaf in spec.leaves(check.rule)]
    if all(isinstance(rule, spec.NoError | spec.Choice) for rule in rules) or any(each.is_random() for each in targets):
        return
    # An author who has loosened a check means other values to pass.
    is_loose = bool(question.alternatives) or any(
        each.rule.test or each.subject.solution or not each.standard().tolerance.keeps_integers_exact
        for each in targets
    )
    accepted = {code.source.strip() for code in question.accepts}
    varied = key.mistakes.varied_solutions(question)
    with varied.session:
        wrong = [
            variation
            for variation, solution in varied.usual()
            if variation.is_own
            and variation.source.strip() not in accepted
            and _differs(expectations, question, solution)
        ]
    for variation in wrong:
        if _passes(grader, question, variation.source):
            yield Finding(f"the checks let a wrong variation through: {variation.line}", not is_loose)


def _differs(expectations: SolutionExpectations, question: Question, variation: Solution) -> bool:
    """Whether it runs, and ends in another value than the solution does. Another look at the same data is no change."""
    own, targets = expectations.solution(question, None), expectations.all_targets(question)
    named = [spec.Subject("object", each.subject.name) for each in targets if each.subject.kind == "object"]
    last = own.shown_last()[-1:]
    is_a_look = analysis.closing_look(own.source) in {each.name for each in named} or any(
        each.seen.provenance.is_glance and named for each in last
    )
    subjects = named if targets and (is_a_look or not own.answers(assigned=False)) else [spec.Subject("answer")]
    noise = 1e-9 * any(each.noise() for each in targets)
    for subject in subjects:
        varied, right = variation.value(subject), own.value(subject)
        is_as_good = varied and any(
            each.subject == subject and not each.rule.test and each.standard().tolerance.keeps_integers_exact
            and (each.judge(varied) is None or each.is_tie(varied, PLAIN))
            for each in targets
        )  # fmt: skip
        if varied and right and not is_as_good and not _is_same(varied, right, 1e-6, noise):
            return True
    return False


def _is_same(one: Value | None, other: Value, rtol: float, noise: float = 0) -> bool:
    return one is not None and (one == other or compare(one, other, Standard(Tolerance(rtol, noise=noise))) is None)
