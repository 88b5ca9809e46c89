"""Users' text stays text, in every view and in its report and downloads. The figures are synthetic."""

import csv
import io
from pathlib import Path

from playwright.sync_api import Page, expect

from tests.browser.dashboard import hover_over, synthetic_rounds, visit
from tests.support.views import settled, view

IMAGE, LINK = "<img src=x onerror=alert(1)>", "<a href=x>%{y}</a>"
FORMULA = "=1+1</script><b id=bold>"
MADE_FROM_A_NAME = "main img, main [href=x], main svg a, #bold"


def test_markup_in_names_stays_text(page: Page, start_bare_service, tmp_path: Path):
    service = start_bare_service()
    fields = {"machine": IMAGE, "workload": f"pgbench {LINK}", "metric": LINK, "params": {LINK: IMAGE}}
    results = [
        {**each, **fields, **more}
        for more in ({}, {"workload": IMAGE, "params": {"query": FORMULA}})
        for each in synthetic_rounds(FORMULA, [100, 101, 99]) + synthetic_rounds(LINK, [90, 92, 89])
    ]
    facts = {"hostname": "", "system": IMAGE, "architecture": "", "cpus": 1, "memory_bytes": 1, "cpu_name": IMAGE}
    for kernel in (LINK, IMAGE):
        state = {"kernel": kernel, "vulnerabilities": {IMAGE: {"status": "vulnerable", "raw": LINK}}}
        states = [{"machine": IMAGE, "setting": name, "state": state, "facts": facts} for name in (FORMULA, LINK)]
        body = {"name": IMAGE, "baseline": FORMULA, "protected": [LINK], "results": results, "states": states}
        service.api.post("/results", json=body).raise_for_status()
    settled(service)
    page.on("dialog", lambda dialog: dialog.dismiss() or page.evaluate("console.error('A script ran')"))

    def is_text():
        for figure in page.get_by_role("figure").all():
            expect(figure.locator(".xtick").first).to_be_attached()
        expect(page.get_by_role("main")).to_contain_text(IMAGE)
        expect(page.locator(MADE_FROM_A_NAME)).to_have_count(0)

    comparison = view(service, "oltp")["parts"][0]["rows"][0]["link"]
    for address in (
        "/",
        "/oltp",
        "/workloads?values=absolute",
        "/cross-cpu",
        "/history",
        "/compare",
        comparison,
        "/olap",
    ):
        visit(page, service, address)
        expect(page.get_by_role("figure").first).to_be_visible()
        is_text()
        with page.expect_download() as started:
            page.get_by_role("link", name="Report").click()
        started.value.save_as(tmp_path / "report.html")
        page.goto((tmp_path / "report.html").as_uri())
        is_text()
    figure = page.get_by_role("figure").first
    expect(figure.locator(".ytick text").first).to_have_text(FORMULA)
    expect(figure.locator("figcaption")).to_contain_text(LINK)
    assert f"on {IMAGE}" in hover_over(figure, 0)

    for address in ("/runs", "/machines/1", "/olap"):
        visit(page, service, address)
        is_text()
    with page.expect_download() as started:
        page.get_by_role("button", name="Download as CSV").first.click()
    _, row = csv.reader(io.StringIO(started.value.path().read_text("utf-8-sig")))
    assert row[:2] == [f"'{FORMULA}", LINK]
