"""The results page, on synthetic uploads."""

import pytest
from playwright.sync_api import Page, expect

from tests.browser.dashboard import bar_names, chart, go_to, hover_over, synthetic_rounds, upload, visit
from tests.support.service import ServiceClient

OFF = synthetic_rounds("off", [1000, 1010, 990, 1005])
PTI = synthetic_rounds("pti", [900, 910, 890, 903])


def test_markup_in_names_stays_text(page: Page, bare_service: ServiceClient):
    name, machine, workload = "<img src=x onerror=alert(1)>", "<b>machine</b>", "<i>workload</i>"
    setting, case = "<a href=x>%{y}</a>", "<b>&lt;$x$</b>"
    fields = {"machine": machine, "workload": workload, "params": {"case": case}}
    results = [{**each, **fields} for each in OFF] + [{**each, **fields, "setting": setting} for each in PTI]
    visit(page, bare_service, upload(bare_service, name, results))

    expect(page.get_by_role("heading", level=1)).to_have_text(name)
    expect(page.get_by_role("region", name="Answer")).to_contain_text(f"For {workload}, {setting} costs 10%")
    figure = chart(page, workload)
    assert bar_names(figure) == [case]
    expect(figure.locator("figcaption")).to_contain_text(setting)
    expect(page.get_by_role("group", name="Key figure")).to_contain_text(f"Cost: {workload}")
    assert f"{setting} against off on {machine} {workload} tps, case={case}" in hover_over(figure, 0)
    expect(page.get_by_role("main").locator("img, i, [href=x], svg a")).to_have_count(0)

    go_to(page, "Browse runs")
    expect(page.get_by_role("row").filter(has_text=name)).to_contain_text(machine)


def test_a_comparison_with_no_interval_has_no_line_through_its_bar(page: Page, bare_service: ServiceClient):
    lone = [{**each, "params": {"scale": 2}} for each in (OFF[0], PTI[0])]
    visit(page, bare_service, upload(bare_service, "Synthetic, thin", OFF + PTI + lone))
    figure = chart(page, "OLTP by size")
    assert "90.0%, no interval" in hover_over(figure, 1)
    expect(figure.locator("path.xerror")).to_have_count(1)


def test_the_view_lives_in_the_address(page: Page, bare_service: ServiceClient):
    visit(page, bare_service, upload(bare_service, "Synthetic, no baseline", OFF + PTI, baseline=None))
    expect(page.get_by_role("heading", name="This run names no baseline")).to_be_visible()
    page.get_by_label("Baseline").select_option("off")
    page.get_by_role("tab", name="comparisons").click()
    row = page.get_by_role("group", name="Comparisons of pgbench").get_by_role("row").last
    expect(row).to_contain_text("90.0%")
    expect(page.get_by_role("region", name="pgbench")).to_contain_text("In every row: unverified")

    page.get_by_label("Baseline").select_option("pti")
    expect(row).to_contain_text("111.2%")
    page.reload()
    expect(row).to_contain_text("111.2%")
    page.go_back()
    expect(row).to_contain_text("90.0%")


def test_a_trial_is_excluded_with_a_reason_and_included_again(page: Page, bare_service: ServiceClient):
    results = synthetic_rounds("off", [1000, 1010, 990, 1005]) + synthetic_rounds("pti", [900, 910, 890, 400])
    visit(page, bare_service, upload(bare_service, "Synthetic, one bad trial", results) + "?tab=trials")
    answer = page.get_by_role("region", name="Answer")
    expect(answer).to_contain_text("Too noisy to tell")

    page.get_by_role("button", name="Round 4, pti").click()
    page.get_by_role("button", name="Exclude trial").click()
    page.get_by_label("Reason").fill("A backup ran")
    page.keyboard.press("Enter")
    expect(answer).to_contain_text("For pgbench, pti costs 10%")
    page.get_by_role("tab", name="warnings").click()
    expect(page.get_by_role("region", name="Excluded trial")).to_contain_text("A backup ran")

    page.go_back()
    page.get_by_role("button", name="Include again").click()
    expect(answer).to_contain_text("Too noisy to tell")


def test_cold_first_samples_can_be_set_aside_visibly(page: Page, bare_service: ServiceClient):
    cold = [
        {**each, "samples": [first * value for first in (0.5, 1, 1.001, 0.999, 1)]}
        for each in PTI
        for value in each["samples"]
    ]
    warm = [{**each, "samples": each["samples"] * 5} for each in OFF]
    visit(page, bare_service, upload(bare_service, "Synthetic, cold", warm + cold) + "?tab=warnings")
    answer = page.get_by_role("region", name="Answer")
    expect(answer).to_contain_text("pti costs 19%")
    page.get_by_role("button", name="Set first samples aside").click()
    expect(answer).to_contain_text("pti costs 10%")
    page.get_by_role("button", name="Count every sample").click()
    expect(answer).to_contain_text("pti costs 19%")


def test_a_phone_in_the_dark_gets_a_dark_page_that_fits(page: Page, bare_service: ServiceClient):
    queries = [{**each, "workload": "tpch", "params": {"query": n}} for n in range(1, 23) for each in OFF + PTI]
    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme="dark")
    visit(page, bare_service, upload(bare_service, "Synthetic queries", queries))
    figure = chart(page, "OLAP by query")
    assert len(bar_names(figure)) == 22
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    expect(page.locator("html")).to_have_attribute("data-mantine-color-scheme", "dark")

    page.get_by_role("button", name="Light or dark").click()
    page.get_by_role("menuitem", name="Light").click()
    expect(figure.locator(".xtick text").first).to_have_css("fill", "rgb(0, 0, 0)")


def test_the_page_opens_on_a_machine_that_has_comparisons(page: Page, bare_service: ServiceClient):
    results = [{**each, "machine": "a"} for each in OFF] + [{**each, "machine": "b"} for each in OFF + PTI]
    visit(page, bare_service, upload(bare_service, "Synthetic, two machines", results))
    answer = page.get_by_role("region", name="Answer")
    expect(answer).to_contain_text("For pgbench on b, pti costs 10%")
    expect(answer).to_contain_text("pgbench has no result under pti (on a).")
    expect(page.get_by_label("Machine", exact=True)).to_have_value("b")


def test_an_excluded_trial_is_named_with_its_machine_and_round(page: Page, bare_service: ServiceClient):
    results = [{**each, "machine": "b", "round": each["round"] - 1} for each in OFF + PTI]
    visit(page, bare_service, upload(bare_service, "Synthetic, from round 0", results) + "?tab=trials")
    page.get_by_role("button", name="Round 0, pti").click()
    page.get_by_role("button", name="Exclude trial").click()
    page.get_by_label("Reason").fill("A backup ran")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Include again")).to_be_visible()
    page.get_by_role("tab", name="warnings").click()
    expect(page.get_by_role("region", name="Excluded trial")).to_contain_text("The trial of pti on b in round 0 is")


def test_secondary_metrics_are_drawn_where_there_are_no_others(page: Page, bare_service: ServiceClient):
    results = [{**each, "primary": False} for each in OFF + PTI]
    visit(page, bare_service, upload(bare_service, "Synthetic, secondary", results))
    expect(page.get_by_role("figure")).to_contain_text("secondary, uncorrected")
    page.get_by_role("tab", name="comparisons").click()
    expect(page.get_by_role("group", name="Comparisons of pgbench")).to_contain_text("90.0%")
    expect(page.get_by_label("Show secondary metrics")).to_have_count(0)


@pytest.mark.refusals(404)
def test_an_unknown_run_says_so(page: Page, bare_service: ServiceClient):
    visit(page, bare_service, "/runs/00000000-0000-0000-0000-000000000000")
    expect(page.get_by_role("heading", name="There is no run at this address")).to_be_visible()
