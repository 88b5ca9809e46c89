"""Chromium, and pages that fail their test on any console error or request to another site."""

from collections.abc import Iterator
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import Browser, ConsoleMessage, Page, Request, expect, sync_playwright

from mitigauge.present.dashboard.files import STATIC
from tests.browser.dashboard import launch_chromium
from tests.support.tools import need

_PATIENCE_MS = 30_000


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "refusals(*statuses): HTTP statuses that the test provokes, and Chromium logs")


# Playwright holds the thread's event loop until it stops, so it must not outlive these tests.
@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    need("chromium")
    if not (STATIC / "index.html").exists():
        pytest.fail("The dashboard is not built. Run `make install`.", pytrace=False)
    expect.set_options(timeout=_PATIENCE_MS)
    with sync_playwright() as playwright:
        yield launch_chromium(playwright)


@pytest.fixture
def page(
    browser: Browser, request: pytest.FixtureRequest, start_service: object, start_bare_service: object
) -> Iterator[Page]:
    """It asks for both ways to start a service, so that it closes first and polls none that has stopped."""
    provoked = [f"status of {status} " for mark in request.node.iter_markers("refusals") for status in mark.args]
    faults: list[str] = []

    def check_message(message: ConsoleMessage) -> None:
        if message.type == "error" and not any(text in message.text for text in provoked):
            faults.append(f"{message.text} ({message.location['url']})")

    def keep_local(sent: Request) -> None:
        if urlsplit(sent.url).hostname != "127.0.0.1" and not sent.url.startswith(("file:", "blob:http://127.0.0.1:")):
            faults.append(f"A request left for {sent.url}")

    with browser.new_context(viewport={"width": 1280, "height": 900}, reduced_motion="reduce") as context:
        page = context.new_page()
        page.on("console", check_message)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("request", keep_local)
        yield page
    assert faults == []
