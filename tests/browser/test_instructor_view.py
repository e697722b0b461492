import httpx
import pytest
from playwright.sync_api import expect

from tests.server.course import RIGHT, WRONG, hook, write_course
from tests.server.harness import PASSWORD, Server

pytestmark = pytest.mark.services


def fits(tab):
    return tab.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_an_instructor_watches_a_class_and_overrides_a_score(tmp_path, page, photograph):
    folder = write_course(tmp_path / "course")
    with Server(folder, tmp_path / "state") as server, httpx.Client(base_url=server.url, timeout=60) as client:
        page.goto(f"{server.url}/instructor")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Sign in").click()

        student = page.context.new_page()
        student.goto(page.locator(".link").inner_text())
        student.get_by_label("Your full name").fill("student-00")
        student.get_by_label("Choose a password").fill("correct horse")
        student.get_by_role("button", name="Join").click()
        expect(student.get_by_role("link", name="Add them up")).to_be_visible()
        student.close()

        page.get_by_role("link", name="Add them up").click()
        for number, code in enumerate([WRONG, RIGHT, RIGHT, WRONG, "42", RIGHT] * 3, 1):
            hook(client, code=code, student=f"student-{number:02}")
        expect(page.get_by_role("heading", name="What to reteach")).to_be_visible()  # Without a reload.
        expect(page.get_by_role("rowheader", name="student-18")).to_be_visible()
        photograph(page, "instructor-report")

        page.set_viewport_size({"width": 360, "height": 700})
        assert fits(page)
        page.get_by_role("rowheader", name="student-01").get_by_role("link").click()
        page.get_by_label("Override").fill("0.5")
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_text("Score that counts")).to_contain_text("0.5 / 1")
        assert fits(page)
        for name in ("Students", "Exercises"):
            page.get_by_role("navigation").get_by_role("link", name=name).click()
            expect(page.get_by_role("heading", name=name)).to_be_visible()
            assert fits(page)
        page.get_by_role("button", name="Sign out").click()
        page.goto(f"{server.url}/instructor/students")
        expect(page.get_by_label("Password")).to_be_visible()
