"""The class report: what it counts, and that what it offers to paste works."""

import html
import re
import shutil

import msgspec
import pytest

from grader.exercise import read_exercise
from grader.report.class_report import render_report
from grader.report.summary import ReportEntry, summarize
from grader.result import QuestionResult, Result, WrongAnswer
from tests.submission.notebooks import RIGHT, WITH_WRITING, notebook, released


@pytest.fixture(scope="module")
def entries(pre):
    answers = ["1 - SSE / SST", "SSE / SST", "share = SSE * (1 / SST)\nshare", "SSE / SST  # <i>", "SST - SSE", ""]
    starter = pre.exercise.questions[0].starter
    graded = [ReportEntry(f"student-{n:02}", pre.grade(f"{starter}\n{answer}")) for n, answer in enumerate(answers)]
    return [*graded, ReportEntry("absent", None, "<Absent>"), ReportEntry("unlucky", pre.ungraded("the disk is full"))]


def test_answers_are_grouped_by_what_they_computed(pre, entries):
    summary = summarize(pre.exercise, iter(entries))
    (question,) = summary.questions
    assert (question.scored, question.passed, question.unanswered) == (6, 1, 1)
    assert [len(group.students) for group in question.groups] == [3, 1]
    assert summary.lessons == question.groups[:1]
    assert (summary.scored, sum(summary.bands), summary.bands[-1]) == (6, 6, 1)
    assert [student.id for student in summary.missing] == ["absent"]
    assert [(flag.reason, flag.students[0].id) for flag in summary.flags] == [("the disk is full", "unlucky")]
    assert msgspec.json.encode(summary)


def test_the_page_is_self_contained_and_students_text_stays_text(pre, entries):
    page = render_report(pre.wording, summarize(pre.exercise, entries))
    assert "3 students" in page
    assert "&lt;Absent&gt;" in page
    assert not re.search(r"<script|<link|<i>|<Absent|src=|url\(", page)


def test_an_empty_class_has_a_report(pre):
    assert "Handed in" in render_report(pre.wording, summarize(pre.exercise, []))


def test_one_slip_is_one_group_even_on_different_earlier_values(pre):
    def slip(value):
        question = QuestionResult(
            "q1", "failed", 0, 1, "wrong-value", "", wrong_answer=WrongAnswer(value, "did", "a / b")
        )
        return ReportEntry(value, Result("pre", "failed", 0, 1, (question,)))

    (group,) = summarize(pre.exercise, map(slip, ("0.24", "0.31"))).lessons
    assert len(group.students) == 2


def test_the_mistake_block_can_be_pasted_as_it_is(course):
    exercise = "```python setup\nheights = [150, 160, 200]\n```\nAdd them.\n\n```python solution\nsum(heights)\n```\n"
    course.exercise.write_text(exercise)
    course.hand_in(
        {
            "one.py": '%matplotlib inline\nnote = """\n```\n"""\nheights[0] * 7',
            "two.py": "x = heights[0]\n" * 9 + "7 * x",
        }
    )
    course.grade()
    block = html.unescape(re.search(r'class="paste"><code>(.*?)</code>', course.report(), re.DOTALL)[1])
    course.exercise.write_text(f"{exercise}\n{block}\n")
    course.grade()
    for row in course.results().values():
        assert row["questions"][0]["diagnosis"] == "known-mistake"
        assert "Look again at how you worked this out." in row["questions"][0]["message"]


@pytest.mark.services
def test_the_pages_fit_a_phone_and_fetch_nothing(course):
    from playwright.sync_api import sync_playwright

    course.exercise.write_text(WITH_WRITING)
    answers = RIGHT | {"q3": f"tallest = min(heights) {'+ 0 ' * 60}", "q4": "w" * 300}
    work = notebook(released(read_exercise(course.exercise), answers))
    course.hand_in({f"{'long' * 10}-{n}.ipynb": work for n in range(2)})
    course.grade()
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(
            viewport={"width": 360, "height": 700}
        )
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((course.out / "report.html").as_uri())
        page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        page.locator("td a").first.click()
        assert page.locator("h1").inner_text().endswith("long-0)")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert len(requests) == 2
