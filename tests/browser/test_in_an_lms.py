"""The page in an LMS's frame, in Chromium, from the launch to the gradebook."""

import pytest
from playwright.sync_api import expect

from tests.lms.lti.platform import Platform
from tests.lms.lti.signers import INSTRUCTOR, PeerSigner
from tests.server.harness import PASSWORD, wait_until

pytestmark = pytest.mark.services

EXERCISE = "1-error-reduced"
ABOVE_THE_KEYS = {"x": 0, "y": 0, "width": 820, "height": 736}
no_cookies = pytest.mark.parametrize("page", ["nothing for frames"], indirect=True)


@pytest.fixture
def lms(client):
    with Platform() as lms:
        lms.connect(client, PASSWORD)
        yield lms


def answer(frame, line):
    frame.get_by_role("textbox").click()
    frame.get_by_role("textbox").press("Control+End")
    frame.get_by_role("textbox").press_sequentially(line)
    frame.get_by_role("button", name="Submit").click()


@pytest.mark.parametrize(("peer", "product"), [("xblock", "openedx"), ("lti1p3platform", "canvas")])
def test_from_choosing_an_exercise_to_its_score_in_the_gradebook(page, client, photograph, peer, product):
    with PeerSigner(peer) as signer, Platform(product, signer) as lms:
        lms.connect(client, PASSWORD)
        frame = page.frame_locator("iframe")
        page.goto(lms.course_url("teacher", roles=[INSTRUCTOR], deep_link=True))
        frame.get_by_label("How much error").check()
        frame.get_by_role("button", name="Add to the course").click()
        expect(frame.get_by_role("heading")).to_have_text("Added to the course")
        (link,) = lms.content_items

        page.goto(lms.course_url("student-01", link["custom"]["exercise"]))
        expect(frame.locator("math mfrac")).to_be_visible()
        answer(frame, "SST - SSE / SST")
        expect(frame.locator(".verdict")).to_contain_text("Python divides before it subtracts.")
        expect(frame.locator(".marked")).to_have_text("SST - SSE / SST")
        photograph(page, "student-hint", clip=ABOVE_THE_KEYS)
        wait_until(lambda: lms.grades == {("student-01", EXERCISE): 0})

        frame.get_by_role("button", name="Go to line").click()
        page.keyboard.press("Shift+Home")
        page.keyboard.type("(SST - SSE) / SST")
        frame.get_by_role("button", name="Submit").click()
        expect(frame.locator(".verdict")).to_contain_text("Correct!")
        expect(frame.locator(".marked")).to_have_count(0)
        expect(frame.locator("#top")).to_contain_text("1 of 2 done")
        expect(frame.get_by_role("link")).to_have_count(0)  # Another exercise's score would have nowhere to go.
        photograph(page, "student-correct", clip=ABOVE_THE_KEYS)
        wait_until(lambda: lms.grades == {("student-01", EXERCISE): 1})
        assert [score["scoreGiven"] for score in lms.received] == [0, 1]


@no_cookies
def test_platform_storage_stands_in_for_blocked_cookies(page, lms):
    frame = page.frame_locator("iframe")
    page.goto(lms.course_url("student-01", storage="_parent"))
    frame.get_by_role("link", name="How much error").click()
    answer(frame, "\n1 - SSE / SST")
    wait_until(lambda: lms.grades == {("student-01", "course"): 1})
    with page.frame("tool").expect_navigation():
        page.frame("tool").evaluate("location.reload()")
    expect(frame.get_by_role("textbox")).to_contain_text("1 - SSE / SST")
    assert page.context.cookies() == []
    assert "token" not in page.frame("tool").url


@no_cookies
def test_with_neither_cookies_nor_platform_storage_a_new_tab_is_offered(page, lms):
    page.goto(lms.course_url("student-01", EXERCISE))
    with page.context.expect_page() as opened:
        page.frame_locator("iframe").get_by_role("link", name="Open in a new tab").click()
    expect(opened.value.get_by_role("heading", level=1)).to_contain_text("How much error")
