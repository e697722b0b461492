import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.compare.formulas import same_formula

quick = settings(derandomize=True, max_examples=100, deadline=None, database=None)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("y ~ a*b", "y~b+a+b:a"),
        ("y ~ 1 + x", "y ~ x + x"),
        ("y ~ x - 1", "y ~ 0 + x"),
        ("y ~ -1 + x", "y ~ x + 0"),
        ("y ~ NULL", "y ~ 1"),
        ("y ~ (a + b + c)^2", "y ~ a*b*c - a:b:c"),
        ("y ~ a/b", "y ~ a + a:b"),
        ("y ~ factor(g)", "y ~ C(g, Treatment('b'))"),
        ("log(y) ~ I(x^2)", "np.log( y ) ~ I(x ** 2)"),
        ("y ~ `body mass`", 'y ~ Q("body mass")'),
        ("~ x | g", "~x|g"),
    ],
)
def test_same(a, b):
    assert same_formula(a, b)
    assert same_formula(b, a)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("y ~ x", "x ~ y"),
        ("y ~ x", "y ~ x - 1"),
        ("y ~ a*b", "y ~ a + b"),
        ("y ~ g", "y ~ C(g)"),  # They differ when g is a number, and the text does not say.
        ("y ~ x^2", "y ~ I(x^2)"),
        ("y ~ x", "Y ~ x"),
        ("~ x | g", "~ x + g"),
    ],
)
def test_different(a, b):
    assert not same_formula(a, b)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "x",
        "y ~",
        "y ~ (x",
        "y ~ f(x",
        "y ~ x ~ z",
        "about ~ 5 kg",
        "y ~" + "(" * 900 + "x" + ")" * 900,
        "y ~ " + "*".join(f"x{n}" for n in range(60)),
        "y ~ " + "x + " * 10_000 + "x",
    ],
    ids=lambda text: text[:20],
)
def test_what_is_not_a_formula_or_is_too_large_equals_nothing(text):
    assert not same_formula(text, text)


@quick
@given(st.permutations(["a", "b:c", "log(d)", "e*f", "C(g)"]))
def test_order_does_not_matter(terms):
    assert same_formula("y~" + "+".join(terms), "y ~ a + c:b + log(d) + f*e + factor(g)")


@quick
@given(st.text("xy01~+-*/:^()|`' ,C", max_size=12))
def test_a_new_term_is_always_a_difference(text):
    assert not same_formula(f"y ~ {text}", f"y ~ {text} + z")
