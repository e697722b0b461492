import itertools

import pytest
from playwright.sync_api import expect

from tests.lms.lti.platform import Platform
from tests.server.harness import PASSWORD

pytestmark = pytest.mark.services

ONE_QUESTION, THREE_QUESTIONS = "1-error-reduced", "2-body-mass"


@pytest.fixture(scope="module")
def new_token(client):
    numbers = itertools.count(1)
    with Platform() as lms:
        lms.connect(client, PASSWORD)
        yield lambda: lms.launch(client, f"student-{next(numbers):02}")


@pytest.fixture
def visit(page, server, new_token):
    token = new_token()

    def go(exercise=None):
        page.goto(f"{server.url}/{f'exercises/{exercise}' if exercise else ''}#token={token}")
        expect(page.get_by_role("heading", level=1)).to_be_visible()

    return go


def box(page, number):
    return page.get_by_role("textbox", name=f"question {number}")


def press(page, button, number):
    page.get_by_role("button", name=f"{button}, question {number}").click()
    expect(page.locator("[aria-disabled=true]")).to_have_count(0)
    return page.locator(".question").nth(number - 1)


def test_run_shows_text_tables_plots_and_errors(page, visit, photograph):
    visit(THREE_QUESTIONS)
    box(page, 1).fill('mass = penguins["body_mass_kg"]\npenguins[["species", "body_mass_kg"]].head(3)')
    expect(press(page, "Run", 1).get_by_role("cell", name="Adelie")).to_have_count(3)
    box(page, 2).fill("plt.hist(mass);")
    expect(press(page, "Run", 2).get_by_role("img", name="The plot")).to_be_visible()
    expect(page.get_by_role("table")).to_have_count(1)
    photograph(page, "student-run", full_page=True, clip={"x": 0, "y": 0, "width": 820, "height": 1260})

    box(page, 1).fill("mass = penguin")
    box(page, 2).fill('print("<img src=x>")')
    second = press(page, "Run", 2)
    expect(second.locator(".output")).to_contain_text("<img src=x>")
    expect(second.locator(".output .error")).to_contain_text("Go to line 1 of question 1")
    expect(page.locator(".output img")).to_have_count(0)
    expect(page.locator(".marked")).to_have_count(1)


def test_each_verdict_stands_by_its_question(page, visit):
    visit(THREE_QUESTIONS)
    box(page, 1).fill('mass = penguins["body_mass_kg"]')
    expect(press(page, "Submit", 1)).to_contain_text("Correct!")
    expect(page.locator(".verdict .feedback")).to_have_count(1)
    box(page, 2).fill('plt.hist(penguins["flipper_length_m"])')
    expect(press(page, "Submit", 2).locator(".failed img")).to_be_visible()
    box(page, 3).fill("It has a long right tail.")
    expect(press(page, "Submit", 3)).to_contain_text("Handed in")
    page.reload()
    expect(page.locator(".verdict .feedback")).to_have_count(3)
    expect(box(page, 3)).to_have_value("It has a long right tail.")
    expect(page.locator("#score")).to_have_text("1 of 3 points")


def test_a_draft_survives_a_reload_an_outage_and_another_computer(page, visit):
    visit(THREE_QUESTIONS)
    page.route("**/draft", lambda route: route.abort() if route.request.method == "PUT" else route.continue_())
    box(page, 1).fill("unsaved = 1")
    expect(page.locator("#unsaved")).to_contain_text("not saved yet")
    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    expect(box(page, 1)).to_have_text("unsaved = 1")
    page.unroute("**/draft")
    with page.expect_response(lambda response: response.status == 204):
        box(page, 1).fill("saved = 2")
    expect(page.locator("#unsaved")).to_be_empty()
    page.evaluate("sessionStorage.clear()")
    visit()
    page.get_by_role("link", name="How heavy").click()
    expect(box(page, 1)).to_have_text("saved = 2")

    press(page, "Reset", 1)
    expect(box(page, 1)).to_have_text("# Your code here")
    page.get_by_role("button", name="Undo reset").click()
    expect(box(page, 1)).to_have_text("saved = 2")


def test_a_submission_whose_reply_is_lost_counts_once(page, visit):
    visit(THREE_QUESTIONS)
    page.route("**/submit", lambda route: route.fetch() and route.abort(), times=1)
    box(page, 1).fill('mass = penguins["body_mass_kg"]')
    with page.expect_response("**/submit") as retried:
        expect(press(page, "Submit", 1)).to_contain_text("Correct!")
    headers = {"Authorization": retried.value.request.headers["authorization"]}
    progress = page.request.get(
        page.url.replace(f"exercises/{THREE_QUESTIONS}", "api/student/progress"), headers=headers
    )
    assert [exercise["attempts"] for exercise in progress.json()["exercises"]] == [0, 1]


def test_the_keyboard_is_enough_and_is_never_trapped(page, visit):
    visit(ONE_QUESTION)
    editor, run = page.get_by_role("textbox", name="Python code"), page.get_by_role("button", name="Run")
    run.focus()
    page.keyboard.press("Shift+Tab")
    expect(editor).to_be_focused()
    page.keyboard.press("Tab")
    expect(run).to_be_focused()

    page.keyboard.press("Shift+Tab")
    page.keyboard.type("\nif True:\nprint(6 * 7)")
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Tab")
    page.keyboard.press("Shift+Enter")
    expect(page.get_by_role("region", name="Output")).to_have_text("42")
    expect(page.get_by_role("status")).to_contain_text("Finished")
    for key in ("Escape", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".verdict[aria-live=polite]")).to_contain_text("Keep going")
    expect(page.get_by_role("button", name="Submit")).to_be_focused()


def test_a_phone_never_scrolls_sideways(page, visit):
    page.set_viewport_size({"width": 320, "height": 640})
    visit(THREE_QUESTIONS)
    box(page, 1).fill(f"print('{'wide ' * 40}')\npenguins")
    expect(press(page, "Run", 1).get_by_role("table")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_nothing_private_reaches_the_browser(page, visit):
    responses = []
    page.on("response", lambda response: responses.append(response))
    for exercise in (ONE_QUESTION, THREE_QUESTIONS):
        visit(exercise)
        expect(page.locator("#score")).to_contain_text("point")
        received = "".join(response.text() for response in responses if "/static/" not in response.url)
        assert "Python code" in received and "import" in received  # The setup is for students to read.
        for secret in ("Private", "divides before", "plt.hist"):
            assert secret not in received
        responses.clear()


def test_signing_out_leaves_nothing_for_the_next_student(page, visit, client):
    visit()
    assert "token" not in page.url
    page.get_by_text("Use this server from a notebook").click()
    expect(page.get_by_label("Your token")).not_to_have_value("")
    page.get_by_role("link", name="How heavy").click()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading")).to_have_text("Sign in to start")
    page.go_back()
    expect(page.get_by_role("heading")).to_have_text("Sign in to start")
    assert client.get(f"/api/student/exercises/{ONE_QUESTION}/page").status_code == 401
