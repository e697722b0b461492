"""Every call of a Checked also asserts that the self-check agrees with the grader."""

import re
import tomllib
from pathlib import Path

import pytest

import grader
from grader.evidence.requests import Source
from grader.selfcheck.key import read_key
from grader.selfcheck.offline import Offline
from tests.release.handouts import SCORES, Checked

QUESTIONS = {
    "mean": ("expect=center", "center = games.minutes.mean()"),
    "share": ("", "center / games.minutes.max()"),
    "teams": ("", "games.groupby('team').minutes.mean()"),
    "top": ("", "games.sort_values('minutes', ascending=False).head(4)"),
    "rows": ("", "games[games.points > 9]"),
    "zero": ("", "(games.minutes - games.minutes.mean()).sum()"),
    "count": ("", "int((games.points**4).sum())"),
    "rounded": ("", "round(games.minutes.var(), 3)"),
    "near": ("atol=0.0005", "games.minutes.var()"),
    "pair": ("", "games.minutes.mean(), games.minutes.std()"),
    "formula": ("", "'points ~ minutes + team'"),
    "small": ("", "(games.points > 9).sum()"),
    "fraction": ("", "(games.points > 9).mean()"),
    "sorted": ("", "games.sort_values('minutes', ascending=False)"),
    "draws": ("", "np.random.normal(size=200)"),
    "tied": ("", "games.team.value_counts().idxmax()"),
    "added": ("expect=more", "more = games.copy()\nmore['rate'] = more.points / more.minutes"),
}
CHECKS = {
    "double": (
        "def double(x):\n    return 2 * x",
        "ex().check_expr('double(2.718281828)').check_result().check_equal()",
    ),
    "choice": ("2", "ex().check_mc(2)"),
    "method": ("np.median(games.minutes)", "ex().check_answer()\nex().check_function('median')"),
    "either": (
        "games.minutes.std()",
        "check_or(ex().check_answer(), ex().override_solution('games.minutes.var()').check_answer())",
    ),
}
EXERCISE = "---\ndatasets: {games: games.csv}\n---\n```python setup\nimport numpy as np\n```\n"
EXERCISE += "".join(f"```python solution id={id} {more}\n{code}\n```\n" for id, (more, code) in QUESTIONS.items())
EXERCISE += "".join(
    f"```python solution id={id}\n{a}\n```\n```python check\n{b}\n```\n" for id, (a, b) in CHECKS.items()
)


def checked(text, sandbox, folder, student=None):
    (folder / "games.csv").write_text(SCORES)
    (folder / "games.md").write_text(text)
    return Checked(grader.load(folder / "games.md", sandbox=sandbox), folder / "out", student)


@pytest.fixture(scope="module")
def games(sandbox, tmp_path_factory):
    return checked(EXERCISE, sandbox, tmp_path_factory.mktemp("games"))


@pytest.fixture(scope="module")
def check_pre(pre, tmp_path_factory):
    check = Checked(pre, tmp_path_factory.mktemp("pre"))
    return lambda code: check(q1=f"{pre.exercise.questions[0].starter}\n{code}")


@pytest.mark.parametrize(
    ("code", "state", "words"),
    [
        ("1 - SSE / SST", "right", ""),
        ("PRE = 1 - SSE / SST", "right", ""),
        ("round(1 - SSE / SST, 2)", "right", ""),
        ("print(f'PRE is {1 - SSE / SST:.1%}')", "right", ""),
        ("PRE = 1 - SSE / SST\nprint(PRE)\nSST", "right", ""),
        ("(1 - SSE / SST) * (1 + 9e-7)", "right", ""),
        ("(1 - SSE / SST) * (1 + 2e-6)", "wrong", "not right yet"),
        ("round(1 - SSE / SST)", "wrong", "rounded too much"),
        ("0.762092154937311", "wrong", "typed in"),
        ("SSE / SST", "wrong", "not right yet"),
        ("Y / SST", "wrong", "should be a single number"),
        ("SST = 5\n1 - SSE / SST", "wrong", "`SST`"),
        ("", "wrong", "not answered"),
        ("1 - SSE / SSt", "wrong", "`SST`"),
        ("(SST - SSE / SST", "wrong", "bracket|parenthes"),
        ("PRE = 1 - SSE / SST\nSSE / SST", "unknown", "End with your answer"),
    ],
)
def test_answers_to_pre(check_pre, code, state, words):
    found, message = check_pre(code)
    assert found == state
    assert re.search(words, message)
    assert "76" not in message


@pytest.mark.parametrize(
    ("question", "code", "state"),
    [
        ("teams", "games.groupby('team').minutes.mean()[::-1]", "right"),
        ("teams", "games.groupby('team').minutes.mean().reset_index()", "right"),
        ("teams", "games.groupby('team').minutes.mean().to_dict()", "right"),
        ("teams", "games.groupby('team').minutes.mean().set_axis(list('cba'))", "wrong"),
        ("top", "games.nlargest(4, 'minutes').reset_index(drop=True)", "right"),
        ("top", "games.sort_values('minutes').tail(4)", "wrong"),
        ("rows", "games.query('points > 9')[::-1][['minutes', 'team', 'points']]", "right"),
        ("rows", "games[games.points >= 9]", "wrong"),
        ("teams", "games.groupby('team').minutes.agg(['mean', 'count'])", "right"),
        ("teams", "for team, rows in games.groupby('team'):\n    print(team, rows.minutes.mean())", "unknown"),
        ("count", "(games.points**4).sum() * 1.0", "right"),
        ("count", "(games.points**4).sum() + 1", "wrong"),
        ("rounded", "np.round(games.minutes.std() ** 2, 3)", "right"),
        ("rounded", "games.minutes.var()", "wrong"),
        ("near", "games.minutes.var() - 0.00049", "right"),
        ("near", "games.minutes.var() + 0.0006", "wrong"),
        ("near", "games.minutes.agg(['mean', 'var'])", "unknown"),
        ("pair", "centre = np.mean(games.minutes), np.std(games.minutes, ddof=1)", "right"),
        ("pair", "games.minutes.std(), games.minutes.mean()", "wrong"),
        ("formula", "'points~team+minutes'", "unknown"),
        ("draws", "np.random.default_rng(3).normal(size=200)", "unknown"),
        ("draws", "np.random.nromal(size=200)", "wrong"),
        ("tied", "games.team.mode()[0]", "unknown"),
        ("tied", "games.team.mode()[1]", "unknown"),
        ("tied", "'a'", "unknown"),
        ("added", "more = games.assign(hours=games.minutes / 60, rate=games.points / games.minutes)", "right"),
        ("added", "more = games.assign(hours=games.minutes / 60, rate=games.points)", "wrong"),
        ("double", "double = lambda n: n + n", "right"),
        ("double", "def double(x):\n    print(2 * x)", "wrong"),
        ("method", "np.median(games.minutes)", "unknown"),
        ("method", "np.mean(games.minutes)", "wrong"),
        ("method", "", "wrong"),
        ("either", "games.minutes.var()", "right"),
        ("either", "games.minutes.sem()", "wrong"),
    ],
)
def test_each_kind_of_value(games, question, code, state):
    assert games(**{question: code})[0] == state


@pytest.mark.parametrize(
    ("question", "right", "wrong"),
    [
        ("choice", "'b'", "3"),
        ("tied", "games.team.value_counts().idxmax()", "games.team.value_counts().idxmin()"),
        ("small", "(games.points > 9).sum()", "(games.points > 3).sum()"),
        ("fraction", "(games.points > 9).mean()", "(games.points > 3).mean()"),
        ("zero", "(games.minutes - games.minutes.mean()).sum()", "games.minutes.sum()"),
        ("sorted", "games.sort_values('minutes', ascending=False)", "games.sort_values('points')"),
    ],
)
def test_an_answer_that_is_one_of_a_few_is_told_nothing_but_its_form(games, question, right, wrong):
    assert games(**{question: right}) == games(**{question: wrong})
    assert games(**{question: right})[0] == "unknown"
    assert games(**{question: "print"})[0] == "wrong"


def test_a_key_of_version_1_still_checks(sandbox):
    """The folder is what release 0.1.0 wrote."""
    folder = Path(__file__).with_name("version-1")
    offline = Offline(read_key(folder / "games.selfcheck"), folder, sandbox)
    answers = {
        "q1": ("centre = games.minutes.sum() / len(games)", "centre = games.minutes.median() + 1", "centre = 4.25"),
        "q2": ("games.groupby('team').minutes.mean().reset_index()", "games.groupby('team').minutes.max()"),
        "q3": ("'b'", "'a'"),
    }
    for id, (right, *wrong) in answers.items():
        states = [offline.check((Source(code, id),))[id].state for code in (right, *wrong)]
        assert states == ["right", *["wrong"] * len(wrong)]


def test_a_slip_that_the_grader_would_carry_is_not_called_wrong_twice(games):
    share = QUESTIONS["share"][1]
    state, message = games(mean="center = games.minutes.mean() + 1", share=share)
    assert (state, "builds on mean" in message) == ("unknown", True)
    assert games(mean=QUESTIONS["mean"][1], share=share)[0] == "right"
    assert games(mean=QUESTIONS["mean"][1], share="center / 2")[0] == "wrong"


def test_it_says_why_it_cannot_tell(games):
    assert "Random results" in games(draws=QUESTIONS["draws"][1])[1]
    assert "can be checked here are right" in games(method=CHECKS["method"][0])[1]


def test_a_student_s_own_data_have_their_own_key(sandbox, tmp_path):
    text = "---\npersonal: true\ndatasets: {games: games.csv}\n---\n```python solution\ngames.minutes.mean()\n```"
    check = checked(text, sandbox, tmp_path, "student-01")
    assert check(q1="games.minutes.sum() / len(games)")[0] == "right"
    assert check(q1="games.minutes.mean() + 0.01")[0] == "wrong"


def test_an_author_s_twins_are_not_released_so_nothing_is_promised(sandbox, tmp_path):
    text = "```python setup\nn = 4.123456789\n```\n```python twin\nn = 9\n```\n```python solution\nn + 1\n```"
    check = checked(text, sandbox, tmp_path)
    assert [check(q1=code)[0] for code in ("5.123456789", "n + 1", "n + 2")] == ["unknown", "unknown", "wrong"]


@pytest.mark.shared
@pytest.mark.parametrize("name", ["pre", "pre-steps", "adjusted", "group-means", "last-word", "scale", "model"])
def test_labelled_answers_are_never_misjudged(shared, sandbox, tmp_path, name):
    check = Checked(grader.load(shared / f"cases/{name}.md", sandbox=sandbox), tmp_path)
    labels = tomllib.loads((shared / f"cases/{name}.toml").read_text("utf-8"))
    (question,) = check.grader.exercise.questions
    states = []
    for case in (*labels["passed"].values(), *labels["failed"].values()):
        if case.get("diagnosis") not in ("timeout", "memory"):
            state, message = check(**{question.id: ("" if case.get("whole") else question.starter) + case["code"]})
            secret = labels.get("secret")
            assert not (secret and re.search(secret, message)) or re.search(secret, case["code"])
            states.append(state)
    assert set(states) - {"unknown"}
