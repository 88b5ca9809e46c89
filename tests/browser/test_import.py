"""Importing by drag and drop. All figures but Vondra's are synthetic."""

import json
import tarfile
from pathlib import Path

import pytest
from playwright.sync_api import Page, expect

from tests.browser.dashboard import visit
from tests.imports.synthetic import PTI_OFF, pgbench
from tests.support.service import ServiceClient

VONDRA = Path(__file__).parents[3] / "shared" / "corpus" / "studies" / "vondra-e5.tar.gz"


def drop(page: Page, *paths: Path) -> None:
    """As a file manager does: a DataTransfer made by a script could hold no folder."""
    expect(page.get_by_role("heading", name="Drop files")).to_be_visible()
    session = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(path) for path in paths], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": kind, "x": 600, "y": 300, "data": data})


def found(page: Page):
    return page.get_by_role("region", name="Found")


@pytest.mark.skipif(not VONDRA.exists(), reason="needs ../shared/corpus")
def test_vondras_folder_and_then_its_archive(page: Page, start_bare_service, tmp_path: Path):
    service = start_bare_service()
    with tarfile.open(VONDRA) as archive:
        archive.extractall(tmp_path, filter="data")
    visit(page, service, "/import")
    drop(page, *tmp_path.iterdir())
    expect(found(page)).to_contain_text("1 machine, 6 settings and 2 workloads")
    expect(page.get_by_label("Baseline")).to_have_value("noretpoline-nopti-nopcid")
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_role("heading", level=1)).to_have_text("PostgreSQL under PTI, PCID and retpoline")
    expect(page.get_by_role("main")).to_contain_text("Measured by Tomas Vondra")
    page.get_by_role("tab", name="comparisons").click()
    rows = page.get_by_role("group", name="Comparisons of pgbench").get_by_role("row")
    expect(rows.filter(has_text="noretpoline-pti-nopcid").filter(has_text="89.1%")).not_to_have_count(0)

    page.goto(f"{service.url}/import")
    drop(page, VONDRA)
    expect(page.get_by_role("alert").filter(has_text="These results are here already")).to_be_visible()


def test_a_proposal_is_corrected_and_the_run_is_exported_and_undone(
    page: Page, bare_service: ServiceClient, tmp_path: Path
):
    folder = tmp_path / "dropped-<b>"
    files = {f"{name}/run-{n}.log": pgbench(tps + n) for name, tps in (("off", 500), ("pti", 400)) for n in (1, 2, 3)}
    for name, text in {**files, "off/state.txt": PTI_OFF, "pti/broken.csv": "setting,value\non,fast\n"}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    visit(page, bare_service, "/import")
    drop(page, folder)
    layout = page.get_by_label("Layout 1", exact=True)
    expect(layout).to_have_value("{setting}/run-{sample}.log")
    layout.fill("{setting}/run-{round}.log")
    layout.press("Enter")
    page.get_by_label("Add a layout").fill("*/broken.csv")
    page.get_by_label("Add a layout").press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("broken.csv: line 2")
    store = page.get_by_role("button", name="Import", exact=True)
    expect(store).to_be_disabled()
    page.get_by_role("button", name="Go on without 1 failed file").click()
    expect(found(page).get_by_role("row").filter(has_text="off")).to_contain_text("observed")
    expect(found(page).get_by_role("row").filter(has_text="pti")).to_contain_text("unverified")
    page.get_by_label("Baseline").select_option("pti")
    store.click()

    expect(page.get_by_role("heading", level=1)).to_have_text("dropped-<b>")
    expect(page.get_by_role("main")).to_contain_text("3 rounds")
    page.get_by_role("tab", name="files").click()
    expect(page.get_by_role("row").filter(has_text="broken.csv")).to_contain_text("failed")
    page.get_by_role("button", name="Export").click()
    with page.expect_download() as download:
        page.get_by_role("menuitem", name="JSON").click()
    document = json.loads(download.value.path().read_text())
    assert (document["baseline"], document["comparisons"][0]["ratio"]) == ("pti", pytest.approx(502 / 402, abs=0.001))

    page.get_by_role("button", name="Undo import").click()
    page.get_by_role("button", name="Delete the run").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Archive")
    assert bare_service.api.get(f"/runs/{document['run_id']}").status_code == 404


def test_the_examples_have_their_credit_and_go_in_one_click(page: Page, start_bare_service):
    visit(page, start_bare_service(examples=True), "/runs")
    examples = page.get_by_role("row").filter(has_text="example")
    expect(examples).to_have_count(3)
    expect(examples.filter(has_text="Arshan Khanifar")).to_have_count(1)
    page.get_by_role("button", name="Remove the examples").click()
    expect(examples).to_have_count(0)
    page.get_by_role("link", name="Overview").click()
    expect(page.get_by_role("heading", name="Nothing has been measured yet")).to_be_visible()
