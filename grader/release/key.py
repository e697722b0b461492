"""Makes the self-check's key. It takes nothing from hidden checks, messages, patterns or the solution's code."""

import ast
import hashlib
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import takewhile

import msgspec

from grader.checks import spec
from grader.checks.spec import Subject
from grader.compare import summaries, vocabulary
from grader.evidence import values as v
from grader.evidence.models import Model
from grader.evidence.plots import Plot
from grader.exercise import analysis
from grader.exercise.spec import Exercise, Question
from grader.expect.from_solution import SolutionExpectations
from grader.expect.solution_target import SolutionTarget
from grader.grading import AnswerKey
from grader.runner.modes import PLAIN, Mode
from grader.selfcheck import key
from grader.selfcheck.answer_digests import LOOSEST_RTOL, make_digests

MAX_LOCKED_BYTES = 8 << 20


def make_key(answer_key: AnswerKey, data: Mapping[str, bytes]) -> key.Key:
    expectations, exercise = answer_key.expectations, answer_key.expectations.exercise
    return key.Key(
        exercise.id,
        tuple(
            key.QuestionKey(
                question.id,
                question.starter,
                _starter_passes(answer_key, question),
                tuple(_part(expectations, question, rule) for rule in _public_rules(expectations, question))
                or (key.Unchecked("method"),),
                _follows(expectations, question),
                _prompt_words(question.prompt),
                question.called,
                _givens_before(exercise, question),
            )
            for question in expectations.questions
        ),
        {
            variable: key.ReleasedFile(each.file_name, hashlib.sha256(data[each.file_name]).hexdigest(), each.also_at)
            for variable, each in exercise.datasets.items()
        },
        tuple(code.source for code in exercise.setup),
        exercise.timeout,
        exercise.memory,
        expectations.prepared.plan.max_cells,
        exercise.twins.enabled and "authored" not in expectations.prepared.twins,
        tuple(key.ReleasedFile(name, hashlib.sha256(data[name]).hexdigest()) for name in exercise.files),
    )


def _givens_before(exercise: Exercise, question: Question) -> tuple[str, ...]:
    """With those of the written questions just above it, which the key leaves out."""
    above = exercise.questions[: exercise.questions.index(question)]
    written = list(takewhile(lambda each: each.manual, reversed(above)))[::-1]
    return tuple(given.code.source for each in (*written, question) for given in each.givens)


def _starter_passes(answer_key: AnswerKey, question: Question) -> bool:
    public = {check for check in answer_key.expectations.checks(question) if not check.hidden}
    return public <= answer_key.scorer.passed_by_starter(question)


def _prompt_words(prompt: str) -> str:
    """Without the comments, which students do not get, or the pictures."""
    return re.sub(r"<!--.*?(?:-->|$)|\(data:[^)]*\)", " ", prompt, flags=re.DOTALL)


def _public_rules(expectations: SolutionExpectations, question: Question) -> list[spec.Rule]:
    checks = [] if question in expectations.faults else expectations.checks(question)
    return [check.rule for check in checks if not check.hidden]


def _part(expectations: SolutionExpectations, question: Question, rule: spec.Rule) -> key.Part:
    match rule:
        case spec.Correct():
            return _part(expectations, question, rule.rules[0])
        case spec.AllOf() | spec.AnyOf():
            parts = tuple(_part(expectations, question, each) for each in rule.rules)
            return key.Joined(parts, isinstance(rule, spec.AnyOf))
        case spec.Exists() if subject := _released(rule.subject):
            return key.Present(subject, rule.wanted)
        case spec.Equal() if subject := _released(rule.subject):
            targets = expectations.targets(question, rule)
            return key.Joined(tuple(part for each in targets for part in _value(expectations, each, subject)))
        case spec.Choice():
            return key.Chosen()
        case spec.Test():
            return key.PublicTest(rule.source, rule.message)
        case spec.NoError():
            return key.WithoutError()
    return key.Unchecked("method")


def _released(subject: Subject) -> Subject | None:
    """None where naming it would show how the solution is worked out."""
    is_trial = subject.kind in ("result", "probe-output", "raised") and (subject.call or _is_plain_call(subject.name))
    return replace(subject, solution=None) if is_trial or subject.kind in ("object", "answer") else None


def _is_plain_call(code: str) -> bool:
    """As `zscore([1, 2, 3])` is: one function, on arguments that are not themselves worked out."""
    nodes = list(ast.walk(analysis.parse_or_nothing(code)))
    calls = [node.func for node in nodes if isinstance(node, ast.Call)]
    computes = any(isinstance(node, ast.BinOp | ast.Compare | ast.comprehension) for node in nodes)
    return len(calls) == 1 and isinstance(calls[0], ast.Name) and not computes


def _value(expectations: SolutionExpectations, target: SolutionTarget, subject: Subject) -> Iterator[key.Part]:
    if reason := _why_not_locked(target):
        yield from (key.Present(subject), key.Unchecked(reason))
        return
    twins, standard = expectations.prepared.twins, target.standard()
    untied = () if "authored" in twins else [kind for kind in twins if not target.tied_values(Mode(kind)).values]
    on_twins = {kind: target.on(Mode(kind)) for kind in untied if target.moves_on(kind)}
    value = v.Function("") if isinstance(target.value, v.Function) else target.value
    contents = key.Contents(value, standard, target.noise(), on_twins, target.reads_data(), target.names())
    if len(secret := msgspec.msgpack.encode(contents)) > MAX_LOCKED_BYTES:
        yield from (key.Present(subject), key.Unchecked("large"))
        return
    if isinstance(value, v.Function):
        yield key.Present(subject, "function")
        return
    tolerance = replace(standard.tolerance, noise=target.noise())
    digests = make_digests(value, tolerance, secret, list(expectations.given_values().values()))
    has_other_values = target.tied_values(PLAIN).values or target.alternatives() or standard.is_summary
    doubt = "few" if digests is None else "form" if has_other_values else _doubt(value)
    yield key.Locked(subject, _blank(value), digests, target.is_rounded(), doubt)
    if digests and (expectations.exercise.twins.agree or (not on_twins and any(map(target.moves_on, twins)))):
        yield key.Unchecked("other_data")


def _why_not_locked(target: SolutionTarget) -> key.Reason | None:
    values = list(_within(target.value))
    if any(isinstance(each, Plot) for each in values):
        return "plot"
    if target.is_random():
        return "simulation"
    if any(isinstance(each, Model) and not each.predictions for each in values):
        return "model"
    names_a_function = any(isinstance(each, v.Function) and each.from_library for each in values)
    if target.rule.test or names_a_function or target.standard().tolerance.rtol > LOOSEST_RTOL:
        return "method"
    return None


def _doubt(value: v.Value) -> key.Reason | None:
    """The grader takes these in forms that hold other numbers, or other text."""
    values = list(_within(value))
    if any(isinstance(each, Model) for each in values):
        return "model"
    has_formula = any(isinstance(each, v.Text) and "~" in each.value for each in values)
    is_summary = summaries.is_summary(value) and (not isinstance(value, v.Series) or _lists_statistics(value))
    return (
        "form"
        if has_formula or is_summary or any(isinstance(each, v.Series | v.Table) for each in values[1:])
        else None
    )


def _lists_statistics(series: v.Series) -> bool:
    labels = (level for index in series.index.levels for level in index.levels if isinstance(level, v.Text))
    return any(vocabulary.statistic_of(label.value) for label in labels)


def _within(value: v.Value) -> Iterator[v.Value]:
    yield value
    for item in value.items if isinstance(value, v.Items | v.Mapping) else ():
        yield from _within(item)


def _blank(value: v.Value) -> v.Value:
    nothing = v.Vector("float", b"")
    match value:
        case v.Items():
            return v.Items(value.container, (v.Nothing(),) * len(value.items) if value.container == "tuple" else ())
        case v.Array():
            return v.Array(value.container, (0,), nothing)
        case v.Series():
            return v.Series(v.Labels(0), nothing)
        case v.Table():
            return v.Table(v.Labels(0), (), ())
        case v.Mapping():
            return v.Mapping("dict" if value.kind == "dict" else "", (), ())
    blanks: tuple[v.Value, ...] = (v.Number(float("nan")), v.Flag(False), v.Text(""), v.Atom("", ""), Model(False))
    return next((blank for blank in blanks if type(blank) is type(value)), value)


def _follows(expectations: SolutionExpectations, question: Question) -> tuple[str, ...]:
    earlier = expectations.questions[: expectations.cell_of(question)]
    return tuple(
        each.id
        for each, needed in zip(earlier, expectations.needed_cells(question), strict=True)
        if needed.text
        and any(s.kind == "object" for rule in _public_rules(expectations, each) for s in spec.subjects(rule))
    )
