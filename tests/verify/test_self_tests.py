"""`verify` finds a brittle exercise as well as a lax one."""

from grader.verify import cases
from tests.building import asking, block, checked


def findings(exercise):
    return [finding for case in cases(exercise.exercise) for finding in case.run(exercise)]


def test_a_check_of_spelling_is_noted_as_brittle(make_grader):
    found = findings(
        make_grader(checked("penguins.nlargest(3, 'body_mass_kg')", "ex().check_answer()\nex().check_code('nlargest')"))
    )
    assert [(each.is_fault, "sort_values" in each.text) for each in found] == [(False, True)]


def test_a_check_of_a_name_that_nobody_asked_for_is_noted(make_grader):
    found = findings(
        make_grader(checked("total = Y.sum()\ntotal / len(Y)", "ex().check_answer()\nex().check_code('total')"))
    )
    assert [each.is_fault for each in found] == [False] and "other names for total" in found[0].text


def test_another_look_at_the_data_is_no_wrong_variation(make_grader):
    solution = "penguins['g'] = Y * 1000\npenguins.head()"
    assert findings(make_grader(asking("Add `g`.", solution, "expect=penguins"))) == []
    assert findings(make_grader(checked(solution, "ex().check_df('penguins').check_column('g').check_equal()"))) == []


def test_a_lax_check_is_a_fault(make_grader):
    found = findings(make_grader(checked("Y.max() - Y.min()", "ex().check_function('max')")))
    assert any(each.is_fault and "wrong variation" in each.text for each in found)


def test_an_alternative_must_pass(make_grader):
    found = findings(make_grader(asking("Find it.", "Y.std()", "", block("alternative", "Y.stdev()"))))
    assert [each.is_fault for each in found] == [True]
