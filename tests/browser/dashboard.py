"""What the tests do on more than one page."""

import re
import shutil
from typing import Any

from playwright.sync_api import Browser, Locator, Page, Playwright, expect

from tests.support.service import ServiceClient

_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def launch_chromium(playwright: Playwright) -> Browser:
    return playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_FLAGS)


def visit(page: Page, service: ServiceClient, address: str) -> None:
    """Signs in by a one-time link first."""
    page.request.get(service.sign_in_link())
    page.goto(service.url + address)


def choose_own_settings(page: Page) -> None:
    """Opens the full form of New run."""
    page.get_by_role("radio", name="Compare settings that I choose").check()


def add_workload(page: Page, name: str, **params: str) -> None:
    page.get_by_role("button", name=f"Add {name}", exact=True).click()
    fields = page.get_by_role("group", name=name, exact=True).last
    for parameter, value in params.items():
        field = fields.get_by_label(parameter, exact=True).and_(page.locator("input"))
        field.fill(value)
        field.press("Tab")


def go_to(page: Page, label: str) -> None:
    """Follows a link of the menu."""
    page.get_by_role("navigation", name="Pages").get_by_role("link", name=label).click()


def more_choices(page: Page) -> None:
    page.get_by_role("button", name="More choices").click()


def unfold(page: Page, title: str) -> Locator:
    """Opens a folded table, and returns its region."""
    region = page.get_by_role("region", name=title, exact=True)
    region.locator("summary").first.click()
    return region


def chart(page: Page, title: str) -> Locator:
    return page.get_by_role("figure").filter(has=page.get_by_role("heading", name=title)).first


def bar_names(figure: Locator) -> list[str]:
    expect(figure.locator(".xtick").first).to_be_visible()
    return figure.locator(".ytick text").all_text_contents()


def hover_over(figure: Locator, mark: int) -> str:
    """The label that a pointer over this bar brings up, as one line."""
    label = figure.locator(".hovertext")
    figure.page.mouse.move(0, 0)
    expect(label).to_have_count(0)
    # Forced, since Plotly lays a transparent sheet over its marks.
    figure.locator(".barlayer .point path").nth(mark).hover(force=True)
    expect(label).to_have_count(1)
    return " ".join(label.locator("tspan.line").all_text_contents())


def click_mark(figure: Locator, mark: int) -> None:
    hover_over(figure, mark)
    figure.page.mouse.down()
    figure.page.mouse.up()


def read_mark(figure: Locator, mark: int) -> list[float]:
    """The ratio and the two ends of its interval."""
    label = hover_over(figure, mark)
    found = re.search(r"(\S+)%, 95% interval (\S+)% to (\S+)%", label)
    assert found, label
    return [float(number) / 100 for number in found.groups()]


def upload(service: ServiceClient, name: str, results: list[dict[str, Any]], baseline: str | None = "off") -> str:
    """Returns the run's address."""
    stored = service.api.post("/results", json={"name": name, "baseline": baseline, "results": results})
    return f"/runs/{stored.raise_for_status().json()['run_id']}"


def synthetic_rounds(setting: str, values: list[float], **fields: Any) -> list[dict[str, Any]]:
    series = {"machine": "synthetic", "workload": "pgbench", "params": {"scale": 1}, "metric": "tps", "unit": "1/s"}
    return [
        {**series, "setting": setting, "round": number, "samples": [value], **fields}
        for number, value in enumerate(values, 1)
    ]
