import base64
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.report.prompt import MAX_FIGURE_BYTES, render_prompt


def elements(markup):
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(markup)
    return found


def test_formulas_become_mathml(tmp_path):
    page = render_prompt("The mean is $\\bar{Y}$.\n\n$$\n\\frac{SST - SSE}{SST}\n$$\n", tmp_path)
    assert [given["display"] for tag, given in elements(page) if tag == "math"] == ["inline", "block"]
    assert "<mfrac>" in page
    assert "<mo>\N{MINUS SIGN}</mo>" in page


def test_a_table_is_aligned_without_inline_styles(tmp_path):
    assert ("td", {"align": "right"}) in elements(render_prompt("| n |\n|--:|\n| 1 |", tmp_path))


def test_aligned_equations_become_rows(tmp_path):
    assert render_prompt("$$\\begin{aligned} a &= b \\\\ c &= d \\end{aligned}$$", tmp_path).count("<mtr>") == 2


@pytest.mark.parametrize("text", ["It costs $5 and sells for $10.", "From $5-$10.", "Use `df$x` and `df$y`."])
def test_money_and_code_are_not_formulas(tmp_path, text):
    page = render_prompt(text, tmp_path)
    assert "<math" not in page
    assert page.count("$") == 2


def test_a_broken_formula_is_shown_as_written(tmp_path):
    assert "<code>\\frac{a}{</code>" in render_prompt("$\\frac{a}{$", tmp_path)


@pytest.mark.parametrize("prompt", ["![A plot](my%20figures/a.PNG)", "<img alt='A plot' src=\"my figures/a.PNG\">"])
def test_a_figure_is_inlined(tmp_path, prompt):
    (tmp_path / "my figures").mkdir()
    (tmp_path / "my figures/a.PNG").write_bytes(b"picture")
    source = "data:image/png;base64," + base64.b64encode(b"picture").decode()
    assert ("img", {"src": source, "alt": "A plot"}) in elements(render_prompt(prompt, tmp_path))


@pytest.mark.parametrize("name", ["exercise.md", "alias.png", "absent.png", "huge.png", "a%00.png"])
def test_only_pictures_are_read(tmp_path, name):
    (tmp_path / "exercise.md").write_text("the solution")
    (tmp_path / "alias.png").symlink_to(tmp_path / "exercise.md")
    (tmp_path / "huge.png").write_bytes(bytes(MAX_FIGURE_BYTES + 1))
    assert render_prompt(f"![A plot]({name})", tmp_path) == '<p><span class="missing-figure">A plot</span></p>\n'


@pytest.mark.parametrize("prompt", ["Go <!-- secret --> on", "Go\n\n<!-- a\n\nsecret > b -->\n\non"])
def test_comments_stay_private(tmp_path, prompt):
    page = render_prompt(prompt, tmp_path)
    assert "secret" not in page
    assert "on" in page


PIECES = [
    *["$", "$$", "\n\n", " ", "{", "}", "x", "<", ">", '"', "&lt;", "<!--", "-->", "\\text{", "\\href{javascript:x}"],
    *["<script>", "<b onclick=x>", "<img src=x onerror=x>", "</math>", "[a](javascript:x)", "$\\text{<script>}$"],
    *["$\\href{javascript:x}{y}$", '$\\color{" onclick="x}{y}$', "&lt;script&gt;", "![<script>](x)"],
]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_no_prompt_makes_a_script(tmp_path_factory, prompt):
    for tag, attributes in elements(render_prompt(prompt, tmp_path_factory.getbasetemp())):
        assert tag != "script"
        assert not any(name.startswith("on") or name == "href" for name in attributes)
