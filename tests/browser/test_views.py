"""Every view, on real results: the three published studies, a run of tpch on a two-core guest, and Vondra's study."""

import csv
import gzip
import io
import re
from pathlib import Path
from statistics import geometric_mean

import pytest
from playwright.sync_api import Page, expect

from mitigauge.insight.answers.titles import title_of
from tests.browser.dashboard import bar_names, chart, click_mark, more_choices, unfold, visit
from tests.browser.plotted import heat_labels, plotted, serious_violations
from tests.support.in_process import InProcessService
from tests.support.views import choices_of, part, settled, view

TPCH = Path(__file__).parent / "tpch-measured.csv"
VONDRA = Path(__file__).parents[3] / "shared" / "corpus" / "studies" / "vondra-e5.tar.gz"
GETPPID = "/workloads?machine=xeon-e5-2650-v4&workload=syscall-getppid"


@pytest.fixture(scope="module")
def studies(stores):
    with InProcessService(stores, examples=True) as service:
        settled(service)
        yield service


def add(service, *arguments):
    done = service.cli("import", *arguments)
    assert done.returncode == 0, done.stderr
    settled(service)


def comparisons(service, machine, workload, **options):
    run_id = service.api.get("/runs", params={"machine": machine}).json()[0]["id"]
    found = service.api.get(f"/runs/{run_id}/comparisons", params=options).json()["comparisons"]
    return [each for each in found if each["workload"] == workload and each["primary"]]


def close_to(values):
    """As near as a pixel tells."""
    return pytest.approx(list(values), rel=0.004)


def check_page(page, service, address, scheme="light"):
    """Every chart against the API's document, and the whole page against axe."""
    page.emulate_media(color_scheme=scheme)
    visit(page, service, address)
    name, choices = choices_of(address)
    document = view(service, name, **choices)
    expect(page.get_by_role("region", name="Answer")).to_contain_text(document["answer"]["headline"])
    charts = [each for each in document["parts"] if "figure" in each]
    assert charts
    expect(page.get_by_role("figure")).to_have_count(len(charts))
    for figure, expected in zip(page.get_by_role("figure").all(), charts, strict=True):
        values = [row["value"] for row in expected["rows"]]
        if expected["figure"]["data"][0]["type"] == "heatmap":
            shown = [re.findall(r"[\d.]+", text) for text in heat_labels(figure)]
            assert sorted(shown) == sorted(re.findall(r"[\d.]+", row["drawn"]) for row in expected["rows"])
        else:
            assert plotted(figure) == close_to(values)
    assert serious_violations(page) == []


def test_the_gallery_is_light_and_gives_the_examples_answer(page: Page, studies: InProcessService):
    scripts = []
    page.on("response", lambda response: response.request.resource_type == "script" and scripts.append(response))
    check_page(page, studies, "/examples")
    sizes = {each.url: len(gzip.compress(each.body())) for each in scripts}
    assert sum("plotly" in url for url in sizes) == 1
    assert 50_000 < sum(size for url, size in sizes.items() if "plotly" not in url) < 300_000
    expect(page.get_by_role("note", name="Example")).to_contain_text("says nothing of yours")
    figure = chart(page, "Current cost")
    assert min(plotted(figure)) == pytest.approx(123.9 / (123.9 + 148.3), abs=0.002)


@pytest.mark.parametrize(
    ("address", "scheme"),
    [
        ("/oltp", "dark"),
        ("/workloads?machine=i5-3320M&workload=sysbench-memory", "light"),
        ("/workloads?machine=aws-m4.2xlarge&values=absolute", "dark"),
        ("/cross-cpu?workload=buildworld", "dark"),
        ("/history?machine=i5-3320M&workload=sysbench-cpu", "light"),
    ],
)
def test_a_view_plots_what_the_api_gives(page: Page, studies: InProcessService, address, scheme):
    check_page(page, studies, address, scheme)


def test_a_mark_leads_to_its_comparison_in_full(page: Page, studies: InProcessService):
    visit(page, studies, GETPPID + "&setting=pti-on-pcid-on")
    figure = chart(page, "syscall-getppid")
    (expected,) = (
        each
        for each in comparisons(studies, "xeon-e5-2650-v4", "syscall-getppid")
        if each["setting"] == "pti-on-pcid-on"
    )
    assert plotted(figure) == close_to([expected["ratio"]])
    click_mark(figure, 0)
    expect(unfold(page, "ministat").get_by_text("148.3 +/- 19.2744")).to_be_visible()
    expect(page.get_by_role("region", name="Warnings")).to_contain_text("Measure each setting in 5 or more rounds")
    check_page(page, studies, page.url.removeprefix(studies.url), "dark")

    unfold(page, "Trials").get_by_role("button", name="Exclude trial").last.click()
    page.get_by_label("Reason").fill("A backup ran")
    page.keyboard.press("Enter")
    expect(page.get_by_role("region", name="Trials")).to_contain_text("excluded: A backup ran")
    page.get_by_role("button", name="Include again").click()
    expect(page.get_by_role("region", name="Answer")).to_contain_text("pti-on-pcid-on costs 54%")
    settled(studies)


def test_choices_live_in_the_address_and_work_by_keyboard(page: Page, studies: InProcessService):
    def ratios(baseline):
        return close_to(
            sorted(
                each["ratio"] for each in comparisons(studies, "xeon-e5-2650-v4", "syscall-getppid", baseline=baseline)
            )
        )

    def shows(baseline):
        figure = page.get_by_role("figure", name=f"against “{title_of(baseline)}”")
        expect(figure).to_be_visible()
        expect(figure.locator(".ytick").filter(has_text=title_of(baseline))).to_have_count(0)
        assert sorted(plotted(figure)) == ratios(baseline)

    visit(page, studies, GETPPID)
    shows("pti-off-pcid-on")
    page.get_by_role("button", name="More choices").press("Enter")
    page.get_by_label("Baseline").press("ArrowDown")
    shows("pti-off-pcid-off")
    page.reload()
    shows("pti-off-pcid-off")
    page.go_back()
    shows("pti-off-pcid-on")
    page.get_by_role("button", name="Table").press("Enter")
    page.get_by_role("group", name="Table of").get_by_role("link", name="45.5%").press("Enter")
    expect(page.get_by_role("heading", level=1)).to_contain_text("pti-on-pcid-on against pti-off-pcid-on")


def test_a_chart_downloads_as_png_svg_and_csv(page: Page, studies: InProcessService):
    def download(kind):
        with page.expect_download() as started:
            page.get_by_role("button", name=f"Download as {kind}").click()
        assert started.value.suggested_filename.endswith(f".{kind.lower()}")
        return started.value.path().read_bytes()

    visit(page, studies, GETPPID)
    assert download("PNG").startswith(b"\x89PNG")
    assert "against “PTI off, PCID on”" in download("SVG").decode()
    rows = csv.DictReader(io.StringIO(download("CSV").decode("utf-8-sig")))
    assert {row["setting"]: (float(row["value"]), float(row["ci_low"])) for row in rows} == {
        each["setting"]: (each["ratio"], each["ci_low"])
        for each in comparisons(studies, "xeon-e5-2650-v4", "syscall-getppid")
    }


def test_a_report_stands_alone_and_fits_a_phone(page: Page, studies: InProcessService, tmp_path: Path):
    run_id = studies.api.get("/runs", params={"q": "FreeBSD"}).json()[0]["id"]
    assert studies.cli("export", run_id, "--format", "html", "-o", tmp_path / "run.html").returncode == 0
    requests = []
    page.on("request", lambda sent: requests.append(sent.url))
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto((tmp_path / "run.html").as_uri())
    of_run = studies.api.get(f"/runs/{run_id}/charts").json()
    waterfall, factors, *_ = view(studies, "attribution", run=run_id)["parts"]
    charts = [of_run["largest"], *(each for each in of_run["charts"] if each["primary"]), waterfall, factors]
    assert [plotted(each) for each in page.get_by_role("figure").all()] == [
        close_to(row["value"] for row in each["rows"]) for each in charts
    ]
    for words in ("Arshan Khanifar", "Benjamini–Hochberg", "Intel Xeon E5-2650 v4", "those figures are unverified"):
        expect(page.get_by_role("main")).to_contain_text(words)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert requests == [(tmp_path / "run.html").as_uri()]
    assert serious_violations(page) == []


def test_the_archive_is_searched_edited_and_gives_two_runs_to_compare(page: Page, studies: InProcessService):
    visit(page, studies, "/runs")
    rows = page.get_by_role("group", name="Runs").locator("tbody tr")
    expect(rows).to_have_count(3)
    assert serious_violations(page) == []
    page.get_by_label("CPU").select_option("Intel Core i5-3320M")
    expect(rows).to_have_count(1)
    rows.get_by_role("button", name="Edit").click()
    page.get_by_role("combobox", name="Tags").fill("laptop")
    page.get_by_label("Notes", exact=True).fill("From a blog")
    page.get_by_role("button", name="Save").click()
    expect(rows).to_contain_text("laptop")
    page.go_back()
    expect(rows).to_have_count(3)
    page.get_by_label("Search").fill("blog")
    expect(rows).to_have_count(1)
    page.reload()
    expect(page.get_by_label("Search")).to_have_value("blog")
    rows.get_by_role("checkbox").check()
    page.get_by_label("Search").fill("rails")
    rows.filter(has_text="Rails").get_by_role("checkbox").check()
    page.get_by_role("link", name="Compare the two").click()
    expect(page.get_by_role("region", name="Differences")).to_contain_text("only in run Bmachine aws-m4.2xlarge")


def test_names_are_declared_the_same_in_the_browser(page: Page, studies: InProcessService):
    visit(page, studies, "/cross-cpu?workload=pgbench")
    page.get_by_role("button", name="Declare names the same").click()
    page.get_by_label("Kind").select_option("workload")
    page.get_by_role("combobox", name="These").fill("rails")
    page.get_by_role("listbox").get_by_role("option", name="rails-ruby-bench").click()
    page.get_by_role("combobox", name="Are the same as").fill("pgbench")
    page.get_by_role("listbox", name="Are the same as").get_by_role("option", name="pgbench").click()
    page.get_by_role("button", name="Declare", exact=True).click()
    expect(page.get_by_role("main")).to_contain_text("The parameter ruby differs")
    page.get_by_role("button", name="Withdraw rails-ruby-bench").click()
    expect(page.get_by_role("main")).not_to_contain_text("The parameter ruby differs")


def test_olap_by_query_and_by_cost_and_its_two_runs(page: Page, studies: InProcessService, tmp_path: Path):
    add(studies, TPCH, "--baseline", "as-is")
    check_page(page, studies, "/olap")
    ratios = {each["params"]["query"]: each["ratio"] for each in comparisons(studies, "local", "tpch")}
    figure = chart(page, "By query")
    assert plotted(chart(page, "Geometric mean")) == close_to([geometric_mean(ratios.values())])
    assert bar_names(figure) == [f"query {query}" for query in sorted(ratios, key=ratios.get)]
    more_choices(page)
    page.get_by_label("Sort by").select_option("query")
    expect(figure.locator(".ytick text")).to_have_text([f"query {query}" for query in range(1, 23)])
    assert plotted(figure) == close_to(ratios[query] for query in range(1, 23))

    (tmp_path / "part.csv").write_text(re.sub(r".*,3,tpch,.*\n", "", TPCH.read_text()))
    add(studies, tmp_path / "part.csv", "--baseline", "as-is")
    b, a = (each["id"] for each in studies.api.get("/runs", params={"machine": "local"}).json())
    check_page(page, studies, f"/compare?a={a}&b={b}", "dark")
    expect(page.get_by_role("region", name="Differences")).to_contain_text("rounds 3 → 2")
    rows = part(view(studies, "compare", a=a, b=b), "Ratio in each run")["rows"]
    assert [each["value"] for each in rows[::2]] == [ratios[query] for query in range(1, 23)]


def test_a_machine_has_its_history_and_its_runs(page: Page, studies: InProcessService):
    visit(page, studies, "/machines")
    page.get_by_role("link", name="i5-3320M", exact=True).click()
    assert plotted(chart(page, "Cost over time"))
    expect(page.get_by_role("region", name="Runs")).to_contain_text("EuroLinux")
    assert serious_violations(page) == []


@pytest.mark.skipif(not VONDRA.exists(), reason="needs ../shared/corpus")
def test_vondras_charts(page: Page, studies: InProcessService):
    add(studies, VONDRA)
    check_page(page, studies, "/oltp?machine=e5-2620-v4&setting=noretpoline-pti-nopcid&param.protocol=simple")
    figure = chart(page, "pgbench tps: mode=read-only")
    assert bar_names(figure) == ["scale 100", "scale 1000", "scale 10000"]
    assert plotted(figure) == pytest.approx([0.891, 0.878, 1.000], abs=0.005)
    check_page(page, studies, "/olap?machine=e5-2620-v4", "dark")
    assert plotted(chart(page, "Geometric mean"))[:2] == pytest.approx([0.886, 0.956], abs=0.005)
    assert len(heat_labels(chart(page, "One setting across sizes"))) == 44
    chart(page, "By query and setting").locator(".heatmap-label").get_by_text("25", exact=True).click(force=True)
    expect(page.get_by_text("query=15 · scale=10")).to_be_visible()
