"""Values that do not come from the data, and mistakes that cost once."""

import pytest

import grader
from grader.resources import COURSE
from grader.submission.cells import Cell, Submission
from tests.building import asking, block, on_penguins, outcome, told

MEAN = asking("Find the mean.", "Y.mean()")
SCORES = "import numpy as np\nscores = [71, 85, 92, 64, 78, 88, 95, 59]\n"


@pytest.mark.parametrize(
    "code",
    [
        "assert len(Y) == 333\n4.207057057",
        "assert len(Y) == 333\n4.207057057 + 0 * Y[0]",
        "if len(Y) == 333 and Y[0] == 3.75:\n    print(4.207057057)",
        "print(4.207057057 if Y[0] == 3.75 and len(Y) == 333 else 0)",
        "import sys\nif Y[0] != 3.75 or len(Y) != 333:\n    sys.exit()\nfloat('4.207057057') + 0 * len(Y)",
        "np.random.rand()\n4.207057057 + 0 * len(Y)",
    ],
)
def test_a_typed_number_fails_however_it_avoids_the_twin(exercise_of, code):
    assert outcome(exercise_of(MEAN).grade(code)) == "typed-in"


@pytest.mark.parametrize(
    "code",
    [
        "assert len(Y) == 333\nY.mean()",
        "found = []\ndef fill(into):\n    into.extend(Y)\nfill(found)\nsum(found) / len(found)",
        "total = 0\ndef add():\n    global total\n    total += Y.sum()\nadd()\ntotal / 333",
        "box = [0]\nsame = box\nsame[0] = Y.mean()\nbox[0]",
        "m = 0\nif len(Y):\n    m = Y.mean()\nm",
        "pd.read_csv('penguins.csv').body_mass_kg.mean()",
    ],
)
def test_a_value_that_reaches_the_data_by_a_side_door_is_not_typed(exercise_of, code):
    assert outcome(exercise_of(MEAN).grade(code)) == "passed"


def test_a_students_own_copy_of_the_setups_data_is_data(make_grader):
    exercise = make_grader(block("setup", SCORES) + block("solution", "np.mean(scores)"))
    edited = Submission((Cell("# my note\n" + SCORES, 1), Cell("np.mean(scores)", 2, "q1")))
    answers = [
        edited,
        "mine = (71, 85, 92, 64, 78, 88, 95, 59)\nsum(mine) / 8",
        SCORES + "79.0",
        "np.mean([78, 79, 80])",
    ]
    assert [outcome(exercise.grade(each)) for each in answers] == ["passed", "passed", "typed-in", "typed-in"]


def test_an_import_that_draws_random_numbers_does_not_upset_later_runs(make_grader):
    module = "import numpy\\nnumpy.random.default_rng()"
    setup = f"import sys, numpy as np\nopen('drawing.py', 'w').write('{module}')\nsys.path.append('')\nimport drawing"
    solution = "def trial():\n    return np.random.default_rng().random(200).mean()\ntrial()"
    exercise = make_grader(block("setup", setup + "\nsizes = [1, 2, 3]") + block("solution", solution))
    assert outcome(exercise.grade(solution)) == "passed"


def test_showing_a_wrong_value_earns_nothing(make_grader):
    exercise = make_grader(on_penguins(block("solution expect=m", "m = Y.mean()"), block("solution", "float(m)")))
    assert exercise.grade("m = Y.median()\nprint(m)").score == 0


@pytest.mark.parametrize("is_marked", [True, False])
def test_untouched_starters_do_not_follow_from_one_another(sandbox, is_marked):
    exercise = grader.load(COURSE / "27-shuffling.md", sandbox=sandbox)
    first, *others = exercise.exercise.questions
    sources = [(first.solution.source, first.id), *((each.starter, each.id) for each in others)]
    cells = tuple(Cell(code, number, id if is_marked else None) for number, (code, id) in enumerate(sources, 1))
    assert exercise.grade(Submission(cells)).score == 1


def test_a_solution_that_meets_a_test_only_on_these_data_is_not_flagged(sandbox):
    exercise = grader.load(COURSE / "15-largest-pre.md", sandbox=sandbox)
    result = exercise.grade("\n".join(each.solution.source for each in exercise.exercise.questions))
    assert (result.status, [each.flags for each in result.questions]) == ("passed", [(), (), ()])


def test_an_expression_counts_after_any_statement_of_unmarked_work(make_grader):
    first = block("solution", "dogs = penguins[Y > 5]") + block(
        "check", "ex().check_expr('dogs.shape').check_result().check_equal()"
    )
    exercise = make_grader(on_penguins(first, block("solution expect=dogs", "dogs = dogs.assign(g=Y * 1000)")))
    assert exercise.grade("dogs = penguins[Y > 5]\ndogs['g'] = dogs.body_mass_kg * 1000").score == 2
    assert exercise.grade("dogs = penguins[Y > 4]\nprint(len(dogs))").score == 0


def test_a_position_is_not_a_share(make_grader):
    search = "def search(x, seq):\n    return list(seq).index(x){}"
    check = block("check", "ex().check_expr('search(5, [5, 7])').check_result().check_equal()")
    result = make_grader(block("solution", search.format("")) + check).grade(search.format(" + 1"))
    assert result.score == 0 and "share" not in told(result)
