"""A comment, a renamed variable or a reformatting, in the answer or the solution, never changes a score. Nor does a hint."""

import ast
import io
import re
import tokenize

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from grader.mistakes.naming import Mistakes
from tests.building import block, on_penguins

seeded = settings(derandomize=True, max_examples=12, deadline=None, suppress_health_check=list(HealthCheck))
STARTER = "centre = Y.mean()\nspread = ...\n"
# The prompt, the starter, the solution's options, the solution, and answers. Variables called `v_...` may be renamed.
EXERCISES = {
    "number": ("Find the variance of `Y`.", "", "", "v_a = Y - Y.mean()\n(v_a**2).sum() / (len(Y) - 1)", [
        "v_a = Y.var()\nprint(v_a)\nv_b = Y.std()\nprint('SD', v_b)", "v_a = Y.var()\nv_b = Y.median()", "v_a = 0.6483724",
        "v_a = Y.var()\nv_b = v_a**0.5\nprint(v_b)", "print(f'{Y.var():.3f}')",
    ]),
    "column": ("Add `g`.", "", "expect=penguins", "v_a = 1000\npenguins['g'] = Y * v_a\npenguins.head()", [
        "penguins['k'] = 1000\npenguins['g'] = Y * penguins.k", "v_a = Y * 100\npenguins['g'] = v_a",
    ]),
    "ranking": ("Show the five heaviest.", "", "", "v_a = penguins.sort_values('body_mass_kg', ascending=False)\nv_a[:5]", [
        "v_a = penguins.nlargest(5, 'body_mass_kg', keep='last')\nv_a", "v_a = penguins.nlargest(5, 'body_mass_kg')\nv_a[::-1]",
    ]),
    "word": ("Which species is lightest?", "", "", "v_a = Y.groupby(penguins.species).mean()\nv_a.idxmin()", [
        "for v_a in sorted(set(penguins.species), reverse=True):\n    print(v_a)", "v_a = 'Adelie'",
        "v_a = Y.groupby(penguins.species).mean().sort_values()\nprint(v_a.index[0])",
    ]),
    "random": ("Toss 1,000 coins.", "", "", "v_a = np.random.rand(1000) < 0.5\nv_a.mean()", [
        "v_a = 0.51\nv_a", "v_a = np.random.binomial(1000, 0.5)\nv_a / 1000", "v_a = np.random.rand()\nv_a",
    ]),
    "starter": ("Set `spread`.", STARTER, "expect=centre,spread points=2", "centre = Y.mean()\nspread = Y.std()", [
        STARTER, "centre = Y.mean()\nv_a = Y.var()\nspread = v_a**0.5", "centre = Y.median()\nspread = Y.std()",
    ]),
}  # fmt: skip
# Words that a search of the text could take for code.
WORDS = [
    "random_state",
    "round",
    "drop",
    "sort_values",
    "answer",
    "final",
    "median",
    "break",
    "sample",
    "nlargest",
    "mean",
]
edits = st.tuples(st.lists(st.sampled_from(WORDS), min_size=2, max_size=2, unique=True), st.booleans(), st.booleans())


def edited(code, edit):
    (first, second), is_spaced, is_wrapped = edit
    code = code.replace("v_a", f"{first}_").replace("v_b", f"my_{second}")
    if is_spaced:
        tokens = [(each.type, each.string) for each in tokenize.generate_tokens(io.StringIO(code).readline)]
        code = tokenize.untokenize(tokens) if "f'" not in code else code
    if is_wrapped:
        code = re.sub(r"^(\w+ ?= ?)(.+)$", r"\1(\n    \2\n)", code, flags=re.MULTILINE)
    lines = [f"{line}  # {first}({second}) = 1" if line.strip() else line for line in code.split("\n")]
    ast.parse(commented := "\n".join([f"# {second}: .2f", "", *lines]))
    return commented


def text_of(name, edit=None):
    prompt, starter, options, solution, _ = EXERCISES[name]
    solution = edited(solution, edit) if edit else solution
    return on_penguins(
        prompt + "\n\n", block("starter", starter) if starter else "", block(f"solution {options}", solution)
    )


def scores(exercise, answers):
    return [(result.status, result.score) for result in map(exercise.grade, answers)]


@pytest.mark.parametrize("name", EXERCISES)
@seeded
@given(edits)
def test_in_the_answer(exercise_of, name, edit):
    exercise, answers = exercise_of(text_of(name)), EXERCISES[name][-1]
    assert scores(exercise, [edited(code, edit) for code in answers]) == scores(exercise, answers)


@pytest.mark.parametrize("name", EXERCISES)
@settings(seeded, max_examples=4)
@given(edits)
def test_in_the_solution(exercise_of, name, edit):
    answers = EXERCISES[name][-1]
    assert scores(exercise_of(text_of(name, edit)), answers) == scores(exercise_of(text_of(name)), answers)


@pytest.mark.parametrize("name", EXERCISES)
def test_without_hints(exercise_of, make_grader, monkeypatch, name):
    answers = EXERCISES[name][-1]
    with_hints = scores(exercise_of(text_of(name)), answers)
    assert {status for status, _ in with_hints} == {"passed", "failed"}
    monkeypatch.setattr(Mistakes, "name", lambda *arguments: None)
    assert scores(make_grader(text_of(name)), answers) == with_hints
