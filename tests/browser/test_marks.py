"""Every mark of the Overview and Cross-CPU leads to a page that shows its figure."""

from pathlib import Path

import pytest
from playwright.sync_api import Locator, Page, expect

from tests.browser.dashboard import chart, visit
from tests.browser.plotted import plotted
from tests.support.views import follow, settled, view

STUDIES = Path(__file__).parents[3] / "shared" / "corpus" / "studies"

# Where on the screen the mark of this row is, by Plotly's own axes.
_PLACE = """(plot, row) => {
  const { xaxis, yaxis } = plot._fullLayout;
  for (const trace of plot._fullData.filter((each) => each.customdata)) {
    const line = trace.type === "heatmap" ? trace.customdata.findIndex((cells) => cells.includes(row)) : -1;
    const index = trace.type === "heatmap" ? -1 : trace.customdata.indexOf(row);
    if (line < 0 && index < 0) continue;
    const [x, y] = line < 0 ? [trace.x[index] / 2, trace.y[index]] : [trace.customdata[line].indexOf(row), line];
    return { x: xaxis._offset + xaxis.d2p(x), y: yaxis._offset + yaxis.d2p(y) };
  }
}"""


def click_row(figure: Locator, row: int) -> None:
    expect(figure.locator(".xtick").first).to_be_visible()
    plot = figure.locator(".js-plotly-plot")
    plot.hover(position=plot.evaluate(_PLACE, row), force=True)
    expect(figure.locator(".hovertext")).to_have_count(1)
    figure.page.mouse.down()
    figure.page.mouse.up()


def follow_every_mark(page: Page, service, address: str, document, followed: set[str]) -> None:
    visit(page, service, address)
    for place, drawn in enumerate(each for each in document["parts"] if "figure" in each):
        for row, mark in enumerate(drawn["rows"]):
            if mark["link"] in followed:
                continue
            followed.add(mark["link"])
            click_row(page.get_by_role("figure").nth(place), row)
            assert plotted(chart(page, "The figure")) == pytest.approx([mark["value"]], rel=0.004), mark["link"]
            expect(chart(page, "The figure")).to_contain_text(mark["drawn"])
            expect(chart(page, "Its parts")).to_be_visible()
            page.go_back()
            expect(page.get_by_role("heading", level=1)).to_have_text(document["title"])


def follow_both_pages(page: Page, service, summary: str = "/") -> int:
    """Returns how many marks it followed."""
    settled(service)
    followed: set[str] = set()
    follow_every_mark(page, service, summary, follow(service, summary), followed)
    workloads = next(each for each in view(service, "cross-cpu")["choices"] if each["name"] == "workload")["options"]
    for name in (each["value"] for each in workloads):
        document = view(service, "cross-cpu", workload=name)
        if any(row["link"] not in followed for each in document["parts"] for row in each["rows"]):
            follow_every_mark(page, service, f"/cross-cpu?workload={name}", document, followed)
    return len(followed)


def test_on_the_examples(page: Page, start_bare_service):
    assert follow_both_pages(page, start_bare_service(examples=True), "/examples") >= 10


@pytest.mark.skipif(not STUDIES.is_dir(), reason="needs ../shared/corpus")
def test_on_the_corpus_studies(page: Page, start_bare_service):
    service = start_bare_service()
    for study in sorted(STUDIES.glob("*.tar.gz")):
        done = service.cli("import", study)
        assert done.returncode == 0, done.stderr
    followed = follow_both_pages(page, service)
    print(f"Followed {followed} marks.")
    assert followed >= 50

    # With a protected baseline too, the sentence counts the verdicts that the primary metric's tables give.
    oltp = view(service, "oltp", machine="e5-2620-v4", baseline="retpoline-pti-nopcid")
    charts = (each for each in oltp["parts"] if each["title"].startswith("pgbench tps"))
    faster = sum(row["outcome"] == "faster" for each in charts for row in each["rows"])
    assert faster > 0
    assert any(f" {faster} faster" in each and " slower" not in each for each in oltp["answer"]["details"])
