"""Presses buttons, and answers the questions that they ask."""

from collections.abc import Callable

from playwright.sync_api import Locator, Page, expect


def press(within: Page | Locator, name: str) -> None:
    within.get_by_role("button", name=name, exact=True).click()


def decline_then_agree(page: Page, button: str, consent: str, read: Callable[[], object]) -> object:
    """Checks that `read()` stays as it is until the user agrees, and returns what it gives then."""
    before, dialog = read(), page.get_by_role("dialog")
    press(page, button)
    press(dialog, "Back")
    expect(dialog).to_have_count(0)
    assert read() == before
    press(page, button)
    press(dialog, consent)
    expect(page.get_by_role("button", name=consent)).to_have_count(0)
    return read()
