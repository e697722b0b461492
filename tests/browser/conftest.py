import functools
import json
import os
import shutil
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.server.harness import Server

COURSE = Path(__file__).with_name("course")
IMAGES = Path(__file__).parents[2] / "docs" / "images"
COOKIE_SETTINGS = {
    "no third-party cookies": {"cookie_controls_mode": 1, "block_third_party_cookies": True},
    # Not even a partitioned cookie, for the tool (127.0.0.1) in a page of the LMS (localhost).
    "nothing for frames": {"content_settings": {"exceptions": {"cookies": {"127.0.0.1,localhost": {"setting": 2}}}}},
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(COURSE, tmp_path_factory.mktemp("state")) as server:
        yield server


@pytest.fixture(scope="module")
def client(server):
    with httpx.Client(base_url=server.url) as client:
        yield client


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    """Gives Chromium with the named cookie settings, which are its own and not simulated."""
    executable = shutil.which("chromium")
    assert executable, "These tests need Chromium on the PATH."
    expect.set_options(timeout=20_000)

    @functools.cache
    def start(cookies):
        profile = tmp_path_factory.mktemp("profile")
        (profile / "Default").mkdir()
        (profile / "Default/Preferences").write_text(json.dumps({"profile": COOKIE_SETTINGS[cookies]}))
        size = {"width": 820, "height": 780}
        return playwright.chromium.launch_persistent_context(profile, executable_path=executable, viewport=size)

    with sync_playwright() as playwright:
        yield start


def is_breach(line):
    # Typing over coloured code, Chromium itself tries an inline style, from no script or line. Refusing it is harmless.
    is_ours = ".js" in line.location["url"] or line.location["lineNumber"] > 0
    return "Content Security Policy" in line.text and (is_ours or "inline style" not in line.text)


@pytest.fixture
def page(chromium, request):
    """A tab in which an uncaught error, a breach of the content security policy or a foreign request fails the test."""
    page, faults = chromium(getattr(request, "param", "no third-party cookies")).new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda line: is_breach(line) and faults.append(line.text))
    ours = ("http://127.0.0.1:", "http://localhost:", "data:")
    page.on("request", lambda sent: sent.url.startswith(ours) or faults.append(sent.url))
    yield page
    page.close()
    assert faults == []


@pytest.fixture
def photograph():
    """With GRADER_SCREENSHOTS=1, the tests take the manual's screenshots again."""

    def take(page, name, **options):
        if os.environ.get("GRADER_SCREENSHOTS"):
            from PIL import Image

            path = IMAGES / f"{name}.png"
            page.screenshot(path=path, **options)
            Image.open(path).convert("RGB").quantize(256, Image.Quantize.MEDIANCUT, dither=Image.Dither.NONE).save(
                path, optimize=True
            )

    return take
