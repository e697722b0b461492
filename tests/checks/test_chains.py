"""Each link of a chain: answers that it must pass, answers that it must fail, and the ways to misuse it."""

import pytest

from grader.errors import ExerciseError
from tests.building import block, checked, on_penguins, told

HALF = "def half(x):\n    if x < 0:\n        raise ValueError\n    print('ok')\n    return x / 2"
CHAINS = [
    ("m = Y.mean()", "ex().check_object('m')", ["m = None"], ["n = 1", "m = 1\ndel m"]),
    ("m = Y.mean()", "ex().check_object('m').check_equal(rtol=0.05)", ["m = Y.median()"], ["m = Y.max()"]),
    ("m = Y.mean()", "ex().check_object('m').check_equal(atol=3)", ["m = Y.max()"], ["m = Y.sum()"]),
    ("m = Y.mean()", "ex().check_object('m').check_equal(eq_fun=lambda s, t: s >= t)", ["m = Y.max()"], ["m = Y.min()", "m = None"]),
    ("m = 0.5", "ex().check_object('m').check_that(lambda m: 0 < m < 1)", ["m = 0.9"], ["m = 2", "m = 'a'"]),
    ("m = Y * 2", "ex().check_object('m').check_equal(eq_fun=lambda s, t: np.allclose(s.abs(), t))", ["m = -2 * Y"], ["m = Y"]),
    ("m = Y * 2", "ex().check_object('m').check_equal(eq_condition='equal')", ["m = Y + Y"], ["m = list(Y + Y)"]),
    ("m = Y * 2", "ex().check_object('m').check_equal(ordered=True)", ["m = Y + Y"], ["m = 2 * Y[::-1]"]),
    ("d = penguins.assign(g=Y * 1000)", "ex().check_df('d').check_column('g').check_equal()", ["d = pd.DataFrame({'g': 1000 * Y})"], ["d = {'g': 1000 * Y}", "d = penguins", "d = penguins.assign(g=Y)"]),
    ("d = {'a': Y.min(), 'b': 1}", "ex().check_object('d').check_element('a').check_equal()", ["d = pd.Series({'a': min(Y)})"], ["d = {'a': Y.max()}", "d = {}"]),
    ("d = [Y.min(), Y.max()]", "ex().check_object('d').check_element(2).check_equal()", ["d = np.array([0, max(Y)])"], ["d = [Y.max()]"]),
    ("Y.describe()", "ex().check_answer().check_element('mean').check_equal()", ["Y.agg(['mean'])"], ["X.describe()"]),
    ("Y.sum() / len(Y)", "ex().check_operator('/').check_result().check_equal()", ["np.divide(Y.sum(), len(Y))", "t = Y.sum()\nt /= len(Y)", "1 / 2\n[Y.sum() / len(Y) for _ in 'ab']"], ["Y.mean()", "Y.sum() / 2"]),
    ("Y.max() - 1", "ex().check_operator('-')", ["2 - 1", "Y.sub(1)"], ["-Y.max()", "if False: 2 - 1"]),
    ("(Y.max() - 1) - Y.min()", "ex().check_operator('-', index=2).check_result().check_equal()", ["np.ptp(Y) - 1"], ["Y.max() - 1"]),
    ("Y > 4", "ex().check_operator('>').check_result().check_equal()", ["Y.gt(4)"], ["Y > 5"]),
    ("np.mean(Y)", "ex().check_function('np.mean')", ["Y.mean()", "Y.agg('mean')", "f = np.mean\nf(X)", "import numpy as n\nfor i in [1]:\n    n.mean(Y)"], ["Y.sum() / 333", "np.mean"]),
    ("np.mean(Y), np.mean(X)", "ex().check_function('mean', index=2)", ["Y.mean()\nY.mean()"], ["Y.mean()"]),
    ("penguins.head(5)", "ex().check_function('head').check_arg('n').check_equal()", ["penguins.head(n=5)", "penguins.head()", "penguins.head(*[5])"], ["penguins.head(6)"]),
    ("penguins.head(5)", "ex().check_function('head').check_arg('n')", ["penguins.head(1)"], ["penguins.head()"]),
    ("round(Y.mean(), 2)", "ex().check_function('round').check_arg(2).check_equal()", ["round(1.0, ndigits=2)"], ["round(1.0, 3)"]),
    ("np.mean(Y)", "ex().check_function('mean').check_arg('a').check_equal(eval=False)", ["np.mean( Y )"], ["np.mean(penguins.body_mass_kg)"]),
    ("cut = 5\nlen(penguins.query('body_mass_kg > @cut'))", "ex().check_function('len').check_result().check_equal()", ["def f(cut):\n    return len(penguins.query('body_mass_kg > @cut'))\nf(5)"], ["len(Y)"]),
    ("from grader.stats import lm\nlm('body_mass_kg ~ species + island', penguins)", "ex().check_function('lm').check_arg('formula').check_equal()", ["from grader.stats import lm\nlm(data=penguins, formula='body_mass_kg~island+species')"], ["from grader.stats import lm\nlm('body_mass_kg ~ island', penguins)"]),
    ("print('n =', len(Y))", r"ex().check_output(r'n = \d+')", ["print('n', '=', 1)"], ["'n = '", "x = 'n = 1'"]),
    ("print('a.a.')", "ex().check_output('a.', fixed=True, times=2)", ["print('a.')\nprint('a.')"], ["print('a.ab')"]),
    ("penguins.head()", "ex().check_output_expr('penguins.head()')", ["print(penguins[:5])"], ["x = penguins.head()", "penguins.tail()"]),
    ("penguins.info()", "ex().check_output_expr('penguins.info()')", ["d = penguins\nd.info()"], ["penguins.describe()"]),
    ("for y in Y: pass", r"ex().check_code(r'for \w+ in')", ["for  x  in []: pass"], ["1  # for x in", "def f():\n    '''Do\n    for x in y.'''"]),
    ("m = Y.mean()", r"ex().check_code(r'(\w+\.)+mean')", ["penguins.female.mean()", "s = '''\n# Y.mean'''"], ["Y.sum()"]),
    ("import math", "ex().check_library('math')", ["from math import pi", "import math as m"], ["import cmath", "'import math'"]),
    ("1", "ex().check_error()", ["2"], ["1 / 0", "("]),
    ("2", "ex().check_mc(2, ['No.', 'Yes.', 'Nor that.'])", ["2", "answer = 'B'", "print('b')"], ["1", "1\n2\n3", "x = 2.5"]),
    (HALF, "ex().check_fun_def('half').check_call(3).check_result().check_equal()", ["half = lambda n: n * 0.5"], ["half = 1.5", "half = lambda n: n // 2"]),
    (HALF, "ex().check_fun_def('half').check_call(x=3).check_output().check_equal()", ["def half(x): print('ok')"], ["def half(x): return 'ok'"]),
    (HALF, "ex().check_expr('half(-1)').check_error().check_equal()", ["def half(x): int('a')"], ["def half(x): 1 / 0", "half = abs"]),
    ("Y.mean()", "check_or(ex().check_answer(), ex().override_solution('Y.median()').check_answer())", ["Y.mean()", "Y.quantile()"], ["Y.max()"]),
    ("Y.mean()", "ex().check_or([ex().check_function('sum'), ex().check_function('len')], ex().check_function('mean'))", ["sum(Y) / len(Y)", "Y.mean()"], ["sum(Y)"]),
    ("sum(Y) / len(Y)", "ex().check_answer()\nex().check_not(ex().check_function('mean'), msg='By hand.')", ["Y.sum() / Y.size"], ["Y.mean()"]),
    ("def f(x): return x.sum() / len(x)", "ex().check_expr('f(Y)').check_result().check_equal()\ncheck_not(ex().check_function('mean'))", ["f = lambda x: sum(x) / x.size"], ["def f(x): return x.mean()"]),
    ("Y.mean()", "check_correct(ex().check_answer(), ex().check_function('mean'))", ["Y.sum() / len(Y)"], ["X.mean()"]),
    ("a, b = Y.min(), Y.max()", "for name in 'ab':\n    ex().check_object(name).check_equal()", ["a = min(Y)\nb = max(Y)"], ["a = b = min(Y)"]),
]  # fmt: skip


@pytest.mark.parametrize(("solution", "check", "right", "wrong"), CHAINS, ids=[row[1][:70] for row in CHAINS])
def test_chain(make_grader, solution, check, right, wrong):
    exercise = make_grader(checked(solution, check))
    exercise.prepare()
    verdicts = {code: exercise.grade(code).status for code in [solution, *right, *wrong]}
    assert verdicts == {**dict.fromkeys([solution, *right], "passed"), **dict.fromkeys(wrong, "failed")}


def test_an_authors_message_follows_ours_or_stands_alone(make_grader):
    for options, message in (("", "`m` is not right yet. Look again."), (", append=False", "Look again.")):
        exercise = make_grader(checked("m = Y.mean()", f"ex().check_object('m').check_equal('Look again.'{options})"))
        assert told(exercise.grade("m = X.max()")) == message


def test_check_correct_explains_with_its_second_part(make_grader):
    exercise = make_grader(
        checked(
            "Y.mean()", "check_correct(ex().check_answer(), ex().check_function('mean', not_called_msg='Use mean.'))"
        )
    )
    assert told(exercise.grade("X.max()")) == "Use mean."


def test_checks_can_have_their_own_points(make_grader):
    chains = "ex().check_object('a').check_equal().worth(3)\nex().check_object('b').check_equal()\nex().check_object('c').check_equal()"
    exercise = make_grader(
        on_penguins(block("solution points=5", "a, b, c = Y.min(), Y.max(), Y.sum()"), block("check", chains))
    )
    assert [exercise.grade(code).score for code in ("a = Y.min()", "b = Y.max()", "a, c = Y.min(), Y.sum()")] == [
        3,
        1,
        4,
    ]


def test_hidden_checks_count_but_are_never_explained(make_grader):
    exercise = make_grader(
        on_penguins(
            block("solution points=2", "def double(x):\n    return 2 * x"),
            block("check", "ex().check_expr('double(2)').check_result().check_equal()"),
            block("check hidden", "ex().check_expr('double(31337)').check_result().check_equal('Secret advice.')"),
        )
    )
    public, full = (exercise.grade("def double(x):\n    return x * x", hidden=hidden) for hidden in (False, True))
    assert (public.status, full.status, full.score) == ("passed", "failed", 1)
    assert "Only the public checks" in public.notes[0]
    assert told(full) == "Your code did not pass one of the hidden checks."
    snoop = "import sys\nframe = sys._getframe()\nwhile 'run' not in frame.f_locals: frame = frame.f_back\nraise ValueError(frame.f_locals['run'].plan.probes)"
    for code in (snoop, "def double(x):\n    raise ValueError(x)"):
        assert "31337" not in str(exercise.grade(code).for_student())


def test_a_hint_reaches_a_wrong_method_and_a_foreseen_error(make_grader):
    mistakes = block('mistake hint="There is a function for this."', "sum(Y) / len(Y)") + block(
        'mistake hint="Say mean."', "Y.average()"
    )
    exercise = make_grader(checked("Y.mean()", "ex().check_function('mean')") + mistakes)
    assert "There is a function" in told(exercise.grade("Y.sum() / Y.size"))
    assert "Say mean." in told(exercise.grade("m = penguins.body_mass_kg.average()"))


@pytest.mark.parametrize(
    ("check", "cause"),
    [
        ("ex()", "asserts nothing"),
        ("x = 1", "asserts nothing"),
        ("ex().check_expr('m')", "asserts nothing"),
        ("ex().check_expr('m').check_result()", "asserts nothing"),
        ("ex().check_function('mean').check_result()", "asserts nothing"),
        ("ex().check_object('m').check_equal", "asserts nothing"),
        ("check_or()", "asserts nothing"),
        ("ex().check_objct('m')", "Did you mean check_object()?"),
        ("ex().check_operator('/').check_equal()", "cannot stand here"),
        ("ex().check_operator('^^')", "not one of the operators"),
        ("ex().check_function('mean', index=0)", "from 1"),
        ("ex().check_expr('f(').check_result().check_equal()", "not valid Python"),
        ("ex().override_solution('Y.mean(').check_answer()", "not valid Python"),
        ("ex().override_solution('1 / 0').check_answer()", "ZeroDivisionError"),
        ("ex().check_object('m').check_equal(tolerance=1)", "tolerance"),
        ("ex().check_object('n').check_equal()", "does not define n"),
        ("ex().check_function('median')", "does not call median()"),
        ("ex().check_function('mean').check_arg('z').check_equal()", "has no argument 'z'"),
        ("ex().check_object('m').check_column('a')", "no column or element 'a'"),
        ("ex().check_expr('penguins.groupby(\"island\")').check_result().check_equal()", "cannot be compared"),
        ("ex().check_object(Y)", "does not see the exercise's variables"),
    ],
)
def test_a_misused_chain_is_the_authors_error_at_its_line(make_grader, check, cause):
    text = checked("m = Y.mean()", check)
    with pytest.raises(ExerciseError) as raised:
        make_grader(text).prepare()
    assert cause in raised.value.cause
    assert text.split("\n")[raised.value.line - 1] == check


def test_a_broken_predicate_leaves_the_answer_ungraded(make_grader):
    result = make_grader(checked("m = Y.mean()", "ex().check_object('m').check_that(lambda m: m.oops)")).grade(
        "m = Y.max()"
    )
    assert (result.status, "oops" in result.fault) == ("ungraded", True)


def test_a_pattern_that_would_never_finish_is_stopped_and_costs_no_zero(make_grader):
    chain = r"ex().check_code(r'^(\w+ ?)+= 1$')"
    grader = make_grader(
        "---\ntimeout: 0.3\n---\n\n```python solution\nm = 1\n```\n\n```python check\n" + chain + "\n```\n"
    )
    assert grader.grade("n = 1").status == "passed"
    result = grader.grade("a" * 60 + " = 2")
    assert (result.status, result.score) == ("ungraded", None)
    assert "takes too long" in result.fault
