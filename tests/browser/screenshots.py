"""`python -m tests.browser.screenshots` makes the README's pictures. It takes about four minutes."""

import tempfile
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from tests.browser.dashboard import launch_chromium, visit
from tests.browser.stories import tell
from tests.support.service import Service
from tests.support.views import settled
from tests.support.waiting import wait_until

FOLDER = Path(__file__).parents[2] / "docs" / "screenshots"


def shoot(page, service, name, address, scheme):
    """Takes the page down to the end of its first chart."""
    page.emulate_media(color_scheme=scheme)
    visit(page, service, address)
    figure = page.get_by_role("figure").first
    expect(figure.locator(".xtick").first).to_be_visible(timeout=30_000)
    page.wait_for_timeout(500)  # for the charts beside it
    box = figure.bounding_box()
    page.screenshot(
        path=FOLDER / f"{name}.png", clip={"x": 0, "y": 0, "width": 1280, "height": box["y"] + box["height"] + 10}
    )


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        sync_playwright() as playwright,
        Service(Path(folder), "--measure-now") as service,
    ):
        wait_until(lambda: service.api.get("/runs", params={"live": False}).json(), 600, what="the first run", pause=5)
        settled(service)
        page = launch_chromium(playwright).new_page(viewport={"width": 1280, "height": 1200})
        shoot(page, service, "first-visit", "/", "light")
        tell(service, "clear")
        settled(service)
        shoot(page, service, "olap", "/olap?machine=db-haswell", "dark")


if __name__ == "__main__":
    main()
