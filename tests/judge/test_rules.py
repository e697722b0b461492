"""The judging rules, and the things that students do in notebooks."""

import pytest

from grader.submission.cells import Cell, Submission
from tests.building import PRE_RIGHT, PRE_START, block, checked, on_penguins, told


def notebook(*cells):
    pairs = [cell if isinstance(cell, tuple) else (None, cell) for cell in cells]
    return Submission(tuple(Cell(source, number, question) for number, (question, source) in enumerate(pairs, 1)))


def statuses(result):
    return [question.status for question in result.questions]


def test_pre_comes_out_to_the_books_digits(pre):
    assert pre.run(PRE_START + "print(f'{(SST - SSE) / SST:.15f}')").outputs[0].text == "0.762092154937311\n"


@pytest.mark.parametrize(
    ("ending", "diagnosis", "words"),
    [
        ("1 - SSE / SST", None, "Yes."),
        ("print(f'{1 - SSE / SST:.1%}')", None, "Yes."),
        ("PRE = 1 - SSE / SST\nprint(f'{100 * PRE:.1f}% is explained')", None, "Yes."),
        ("PRE = 1 - SSE / SST\nprint(SSE, SST)", None, "Yes."),
        ("SST - SSE / SST", "known-mistake", "parentheses"),
        ("SSE / SST", "known-mistake", "left over"),
        ("removed = SST - SSE\nprint(round(removed, 1))", "known-mistake", "squared kilograms"),
        ("print(1 - SSE / SST)\nprint(SST / (SST - SSE))", "known-mistake", "last value"),
        ("0.76", "typed-in", "typed in"),
        ("0.5", "wrong-value", "`-`"),
        ("round(1 - SSE / SST, 1)", "wrong-value", "rounded too much"),
        ("SST = sse(Y, 4)\n1 - SSE / SST", "wrong-value", "Leave the lines"),
    ],
)
def test_the_books_exercise(pre, ending, diagnosis, words):
    (question,) = pre.grade(PRE_START + ending).questions
    assert (question.diagnosis, question.score) == (diagnosis, diagnosis is None)
    assert words in question.message
    assert "0.76" not in question.message


def test_an_answer_that_parts_from_the_solution_on_the_twin_is_flagged(pre):
    result = pre.grade(PRE_START + "np.corrcoef(X, Y)[0, 1] ** 2")
    assert result.status == "passed"
    assert "altered data" in result.questions[0].flags[0]
    assert result.for_student().questions[0].flags == ()
    assert pre.grade(PRE_START + "1 - (SSE / 333) / (SST / len(Y))").questions[0].flags == ()


def test_an_author_can_demand_agreement_or_switch_twins_off(make_grader):
    question = block("solution", "Y.mean()")
    own = make_grader(on_penguins(block("twin", "Y = Y[:100] * 2"), question, settings="twins:\n  agree: true"))
    assert statuses(own.grade("Y.sum() / len(Y)")) == ["passed"]
    assert "other data" in told(own.grade("Y.sum() / 333"))
    assert make_grader(on_penguins(question, settings="twins: false")).grade("4.207057057").status == "passed"


def test_an_authors_twin_file_replaces_the_dataset(make_grader, tmp_path):
    (tmp_path / "real.csv").write_text("x\n1\n2\n6\n")
    (tmp_path / "twin.csv").write_text("x\n5\n7\n")
    front = f"---\ndatasets:\n  d: {tmp_path}/real.csv\ntwins:\n  agree: true\n  datasets:\n    d: {tmp_path}/twin.csv\n---\n"
    exercise = make_grader(front + block("solution", "d.x.mean()"))
    answers = ("import pandas\npandas.read_csv('real.csv').x.mean()", "d.x.sum() / 3", "3")
    assert [exercise.grade(code).questions[0].diagnosis for code in answers] == [None, "wrong-value", "typed-in"]


@pytest.mark.parametrize("suffix", [".tsv", ".xlsx", ".parquet"])
def test_other_kinds_of_dataset_have_twins_too(make_grader, tmp_path, suffix):
    import pandas as pd

    path, table = tmp_path / f"d{suffix}", pd.DataFrame({"x": [n * 1.37 for n in range(40)], "g": ["a", "b"] * 20})
    kind, options = {".tsv": ("csv", {"sep": "\t"}), ".xlsx": ("excel", {}), ".parquet": ("parquet", {})}[suffix]
    getattr(table, f"to_{kind}")(path, index=False, **options)
    exercise = make_grader(f"---\ndatasets:\n  d: {path}\n---\n" + block("solution", "d.x.mean()"))
    result = exercise.grade(f"import pandas\npandas.read_{kind}({path.name!r}, **{options}).x.mean()")
    assert (result.status, result.questions[0].flags) == ("passed", ())
    assert exercise.grade(str(table.x.mean())).questions[0].diagnosis == "typed-in"


def test_noise_equals_noise_but_small_numbers_differ(make_grader):
    exercise = make_grader(
        on_penguins(block("solution expect=total,tiny", "total = (Y - Y.mean()).sum()\ntiny = X.var() / 1e6"))
    )
    assert exercise.grade("total = sum((Y - Y.mean())[::-1])\ntiny = (X / 1000).var()").status == "passed"
    assert exercise.grade("total = Y.sum() - len(Y) * Y.mean()\ntiny = X.var() / 1.5e6").score == 0.5
    assert exercise.grade("total = (Y - 4.207).sum()\ntiny = 0").score == 0


def test_a_mistake_costs_once_across_questions(make_grader):
    exercise = make_grader(
        on_penguins(block("solution expect=resid", "resid = Y - Y.mean()"), block("solution", "(resid**2).sum()"))
    )
    carried = exercise.grade("resid = Y - Y.median()\n(resid**2).sum()")
    assert statuses(carried) == ["failed", "passed"]
    assert "only once" in carried.questions[1].message
    assert exercise.grade("resid = np.ones(333)\n(resid**2).sum()").score == 0


def test_a_wrong_model_is_carried(make_grader):
    solution = (
        "from grader.stats import lm, b1\nmodel = lm('body_mass_kg ~ flipper_length_m', penguins)\nslope = b1(model)"
    )
    exercise = make_grader(on_penguins(block("solution expect=model,slope points=2", solution)))
    assert exercise.grade(solution.replace("flipper_length_m", "bill_length_cm")).score == 1


def test_each_question_is_judged_at_its_own_place(make_grader):
    exercise = make_grader(
        on_penguins(block("solution expect=t", "t = Y.mean()"), block("solution expect=t", "t = Y.max()"))
    )
    assert (
        statuses(exercise.grade(notebook(("q1", "t = Y.mean()"), ("q2", "t = Y.max()"), ("q2", "t = 0"))))
        == ["passed"] * 2
    )
    assert statuses(exercise.grade(notebook(("q1", "t = Y.max()"), ("q2", "t = Y.mean()")))) == ["failed"] * 2
    assert statuses(exercise.grade("t = Y.max()\nt = Y.mean()")) == ["passed"] * 2
    broken = exercise.grade(notebook(("q1", "t = (Y"), ("q2", "t = Y.max()")))
    assert statuses(broken) == ["failed", "passed"]
    assert (broken.questions[0].location.cell, broken.questions[1].location) == (1, None)


def test_with_one_question_the_final_state_counts(make_grader):
    assert make_grader(on_penguins(block("solution expect=t", "t = Y.mean()"))).grade("t = Y.mean()\nt = 0").score == 0


def test_an_error_is_shown_first_and_fails_only_when_asked(make_grader, pre):
    result = pre.grade(PRE_RIGHT + "oops")
    assert (result.status, result.questions[0].location.text) == ("passed", "oops")
    assert told(result).startswith("Your code stopped")
    strict = make_grader(checked("Y.mean()", "ex().check_answer()\nex().check_error()"))
    assert [strict.grade(code).score for code in ("Y.mean()", "Y.mean()\noops")] == [1, 0]


def test_magics_keep_their_code_and_their_line_numbers(pre):
    cells = (
        "%matplotlib inline\n!pip install pandas",
        "# Timed\n%%time\n" + PRE_START,
        "%%bash\nls",
        "sse?\n%time 1 - SSE / SST\noops",
    )
    result = pre.grade(notebook(*cells))
    assert (result.status, result.questions[0].location.line) == ("passed", 3)
    assert [note.split("`")[1] for note in result.notes] == ["!pip install pandas", "%%bash"]


def test_ipython_display_and_exported_magics_work(pre):
    shown = "from IPython.display import display, Markdown\ndisplay(Markdown(f'PRE is **{1 - SSE / SST:.3f}**'))"
    exported = "get_ipython().run_line_magic('matplotlib', 'inline')\n" + PRE_START + shown
    assert pre.grade(exported).status == "passed"


def test_iterators_are_not_consumed_and_values_are_copied(make_grader):
    exercise = make_grader(checked("Y.sum()", "ex().check_function('sum').check_result().check_equal()"))
    assert exercise.grade("values = (y for y in Y)\nvalues\nsum(values)").status == "passed"
    listed = make_grader(on_penguins(block("solution", "[Y.min(), Y.max()]")))
    assert listed.grade("ends = [Y.min(), Y.max()]\nprint(ends)\nends.clear()").status == "passed"


def test_a_large_table_is_compared_in_full(make_grader):
    solution = "big = pd.DataFrame({'y': np.resize(Y, 300_000), 'n': np.arange(300_000)})"
    exercise = make_grader(on_penguins(block("solution expect=big", solution)))
    assert exercise.grade(solution + "\nbig = big[::-1]").status == "passed"
    assert exercise.grade(solution + "\nbig.loc[123_457, 'y'] += 0.001").status == "failed"


def test_each_student_can_have_their_own_data(make_grader):
    exercise = make_grader(on_penguins(block("solution", "Y.mean()"), settings="personal: true\ntwins: false"))
    own = exercise.run("Y.mean()", student="a").outputs[0].text
    assert [exercise.grade(own, student=student).status for student in "aba"] == ["passed", "failed", "passed"]
    in_file = exercise.run("print(open('penguins.csv').read(), end='')", student="a").outputs[0].text
    assert in_file.encode() == exercise.data_files("a")["penguins.csv"]


def test_random_numbers_are_the_same_on_every_run(pre):
    code = "import random\nprint(random.random(), random.Random().random(), np.random.rand(), np.random.default_rng().random(), hash('a'), Y.sample(3).sum())"
    assert pre.run(code) == pre.run(code)


def test_right_simulations_pass_whatever_their_seed(make_grader):
    code = "np.random.seed({})\nmeans = np.random.choice(Y, (200, 50)).mean(axis=1)"
    exercise = make_grader(on_penguins(block("solution expect=means", code.format(0))))
    assert {exercise.grade(code.format(seed)).status for seed in range(40)} == {"passed"}


def test_a_shuffle_is_neither_a_resample_nor_the_original(make_grader):
    shuffle, resample = "s = np.random.permutation(Y)", "s = np.random.choice(Y, len(Y))"
    answers = ("s = Y.sample(frac=1).to_numpy()", "s = Y.sample(frac=1, replace=True)", "np.random.seed(1)\ns = Y")
    for solution, right in ((shuffle, 0), (resample, 1)):
        exercise = make_grader(on_penguins(block("solution expect=s", solution)))
        assert [exercise.grade(code).score for code in answers] == [number == right for number in range(3)]


def test_data_drawn_by_the_starter_compare_exactly(make_grader):
    starter = "rng = np.random.default_rng(7)\nx = rng.normal(size=50)\n"
    exercise = make_grader(
        block("setup", "import numpy as np") + block("starter", starter) + block("solution", starter + "x.mean()")
    )
    assert [exercise.grade(starter + code).score for code in ("sum(x) / 50", "np.median(x)")] == [1, 0]


def test_a_wrong_plot_comes_back_as_a_picture(make_grader):
    exercise = make_grader(on_penguins(block("solution", "import matplotlib.pyplot as plt\nplt.scatter(X, Y)")))
    assert exercise.grade("import matplotlib.pyplot as plt\nplt.scatter(Y, X)").questions[0].figure.startswith("iVBOR")


def test_zero_points_and_written_answers(make_grader):
    exercise = make_grader(
        on_penguins(block("solution points=0", "Y.mean()"), "```text solution points=2\nIn words.\n```\n")
    )
    result = exercise.grade(Submission((Cell("Y.mean()"),), {"q2": "Because."}))
    assert (result.status, result.score, result.max_score) == ("passed", 0, 2)
    assert (result.questions[1].diagnosis, result.questions[1].response) == ("manual", "Because.")
    assert exercise.grade("Y.max()").status == "failed"


def test_a_fault_of_the_authors_is_never_a_zero(make_grader):
    result = make_grader(on_penguins(block("solution", "Y.secret_method()"))).grade("Y.mean()")
    assert (result.status, result.score, result.questions[0].score) == ("ungraded", None, None)
    assert "secret_method" in result.fault
    assert "secret_method" not in str(result.for_student())


def test_an_oversized_submission_is_refused(pre):
    assert pre.grade("#" * 2_000_000).questions[0].diagnosis == "unreadable"


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("x <- 5", "`<-`"),
        ("X ^ 2", "`**`"),
        ("x = c(1, 2)", "[1, 2, 3]"),
        ("x = TRUE", "`True`"),
        ("lm(y ~ x)", "quotes"),
        ("x = 1 \u2212 2", "minus"),
        ("x =\u00a01", "invisible"),
        ("x = 2X", "`*`"),
        ("x =", "after the `=`"),
        ("if x = 1:\n    pass", "`==`"),
        ("x = 1\n  y = 2", "spaces"),
        ("penguins['Body_Mass_kg']", "`body_mass_kg`"),
        ("penguins.bodymass_kg", "`body_mass_kg`"),
        ("Y.maen()", "`mean`"),
        ("pritn(1)", "`print`"),
        ("plt.plot(X)", "import matplotlib.pyplot"),
        ("Y - Y.mean", "not called"),
        ("def f():\n    print(1)\nf() + 1", "`return`"),
        ("input()", "`input()`"),
        ("print(later)\nlater = 1", "no value yet"),
        ("pd.read_csv('data/x.csv')", "no such file"),
        ("int('a')", "ValueError: invalid literal"),
        ("sse(Y, [1, 2])", "333"),
    ],
)
def test_errors_are_in_a_beginners_words(pre, code, words):
    (question,) = pre.grade(code).questions
    assert words in question.message
    assert question.location.text in code
    assert "Traceback" not in question.message and ".py" not in question.message.replace(".pyplot", "")


def test_a_starter_that_does_not_parse_is_unanswered(make_grader):
    exercise = make_grader(on_penguins(block("starter", "m =\nprint(m)"), block("solution expect=m", "m = Y.mean()")))
    assert exercise.grade("# No idea\nm =\nprint(m)\n").questions[0].diagnosis == "unanswered"
    assert exercise.grade("m = Y.mean()").status == "passed"
