"""Makes the self-check's key. It takes nothing from hidden checks, messages, patterns or the solution's code."""

import ast
import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import replace

import msgspec

from grader.checks import spec
from grader.checks.spec import Subject
from grader.compare.tolerance import Tolerance
from grader.evidence import values as v
from grader.evidence.models import Model
from grader.evidence.plots import Plot
from grader.exercise import analysis
from grader.exercise.spec import Question
from grader.judge.attempt import Attempt
from grader.judge.bench import PLAIN, Mode
from grader.judge.reference import Reference
from grader.judge.rules import Judge
from grader.judge.target import Target
from grader.judge.verdict import Examiner
from grader.selfcheck import key
from grader.selfcheck.answer_digests import LOOSEST_RTOL, make_lock

MAX_LOCKED_BYTES = 8 << 20


def make_key(examiner: Examiner, data: Mapping[str, bytes]) -> key.Key:
    reference, exercise = examiner.reference, examiner.reference.exercise
    return key.Key(
        exercise.id,
        tuple(
            key.QuestionKey(
                question.id,
                question.starter,
                _starter_passes(examiner, question),
                tuple(_part(reference, question, rule) for rule in _public_rules(reference, question))
                or (key.Unchecked("method"),),
                _follows(reference, question),
            )
            for question in reference.questions
        ),
        {
            variable: key.DataFile(each.file_name, hashlib.sha256(data[each.file_name]).hexdigest())
            for variable, each in exercise.datasets.items()
        },
        tuple(code.source for code in exercise.setup),
        exercise.timeout,
        exercise.memory,
        reference.bench.plan.max_cells,
        exercise.twins.enabled and "authored" not in reference.bench.twins,
    )


def _starter_passes(examiner: Examiner, question: Question) -> bool:
    with examiner.reference.program(question, question.starter) as runs:
        judge = Judge(Attempt(examiner.reference, question, runs))
        return all(judge.rule(rule).passed for rule in _public_rules(examiner.reference, question))


def _public_rules(reference: Reference, question: Question) -> list[spec.Rule]:
    return [check.rule for check in reference.checks(question) if not check.hidden]


def _part(reference: Reference, question: Question, rule: spec.Rule) -> key.Part:
    match rule:
        case spec.Correct():
            return _part(reference, question, rule.rules[0])
        case spec.AllOf() | spec.AnyOf():
            parts = tuple(_part(reference, question, each) for each in rule.rules)
            return key.Joined(parts, isinstance(rule, spec.AnyOf))
        case spec.Exists() if subject := _released(rule.subject):
            return key.Present(subject, rule.wanted)
        case spec.Equal() if subject := _released(rule.subject):
            targets = reference.targets(question, rule)
            return key.Joined(tuple(part for each in targets for part in _value(reference, each, subject)))
        case spec.Choice():
            return key.Chosen(make_lock(v.Number(rule.correct), Tolerance(), b""))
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


def _value(reference: Reference, target: Target, subject: Subject) -> Iterator[key.Part]:
    if reason := _why_not_locked(target):
        yield from (key.Present(subject), key.Unchecked(reason))
        return
    twins = reference.bench.twins
    tied = reference.tied_with(target)
    untied = [kind for kind in twins if not any(target.parts_from(each, Mode(kind)) for each in tied)]
    generated = () if "authored" in twins else untied
    on_twins = {kind: target.on(Mode(kind)) for kind in generated if target.moves_on(kind)}
    value = v.Function("") if isinstance(target.value, v.Function) else target.value
    secret = msgspec.msgpack.encode(key.Contents(value, target.standard, target.noise, on_twins))
    if len(secret) > MAX_LOCKED_BYTES:
        yield from (key.Present(subject), key.Unchecked("large"))
        return
    lock = make_lock(value, target.allowing_noise(target.standard).tolerance, secret)
    doubt = "form" if any(target.parts_from(each, PLAIN) for each in tied) else _doubt(value)
    yield key.Locked(subject, _blank(value), lock, target.is_rounded, doubt)
    if twins and (reference.exercise.twins.agree or (not on_twins and any(map(target.moves_on, twins)))):
        yield key.Unchecked("other_data")


def _why_not_locked(target: Target) -> key.Reason | None:
    values = list(_within(target.value))
    if any(isinstance(each, Plot) for each in values):
        return "plot"
    if target.is_random:
        return "simulation"
    if any(isinstance(each, Model) and not each.predictions for each in values):
        return "model"
    names_a_function = any(isinstance(each, v.Function) and each.from_library for each in values)
    if target.rule.test or names_a_function or target.standard.tolerance.rtol > LOOSEST_RTOL:
        return "method"
    return None


def _doubt(value: v.Value) -> key.Reason | None:
    """The grader takes these in forms that hold other numbers, or other text."""
    values = list(_within(value))
    if any(isinstance(each, Model) for each in values):
        return "model"
    has_formula = any(isinstance(each, v.Text) and "~" in each.value for each in values)
    return "form" if has_formula or any(isinstance(each, v.Series | v.Table) for each in values[1:]) else None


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


def _follows(reference: Reference, question: Question) -> tuple[str, ...]:
    earlier = reference.questions[: reference.cell_of(question)]
    return tuple(
        each.id
        for each, needed in zip(earlier, reference.needed_cells(question), strict=True)
        if needed.text
        and any(s.kind == "object" for rule in _public_rules(reference, each) for s in spec.subjects(rule))
    )
