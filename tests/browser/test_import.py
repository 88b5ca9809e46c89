"""Importing by drag and drop. All figures but Vondra's are synthetic."""

import gzip
import json
import re
import tarfile
import tomllib
from pathlib import Path

import openpyxl
import pytest
from playwright.sync_api import Locator, Page, expect

from tests.browser.dashboard import go_to, synthetic_rounds, upload, visit
from tests.imports.synthetic import PTI_OFF, pgbench
from tests.support.people import Colleague
from tests.support.service import ServiceClient

VONDRA = Path(__file__).parents[3] / "shared" / "corpus" / "studies" / "vondra-e5.tar.gz"


def drop(page: Page, *paths: Path) -> None:
    """As a file manager does: a DataTransfer made by a script could hold no folder."""
    expect(page.get_by_role("heading", name=re.compile("Drop (more )?files"))).to_be_visible()
    session = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(path) for path in paths], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": kind, "x": 600, "y": 300, "data": data})


def logs(folder: Path, **rates: float) -> list[Path]:
    for name, tps in rates.items():
        (folder / f"{name}.log").write_text(pgbench(tps))
    return [folder / f"{name}.log" for name in rates]


def save_table(path: Path, rows: list[list]) -> None:
    if path.suffix == ".csv":
        path.write_text("".join(",".join(map(str, cells)) + "\n" for cells in rows))
        return
    workbook = openpyxl.Workbook()
    for cells in rows:
        workbook.worksheets[0].append(cells)
    workbook.save(path)


def row(page: Page, name: str) -> Locator:
    return page.get_by_role("group", name=name, exact=True)


def enter(field: Locator, text: str) -> None:
    field.fill(text)
    field.press("Enter")


def setting_of(page: Page, name: str) -> Locator:
    return row(page, name).get_by_role("combobox", name="Setting")


def preview(page: Page) -> Locator:
    return page.get_by_role("region", name="Preview")


def import_button(page: Page) -> Locator:
    return page.get_by_role("button", name="Import", exact=True)


def found(page: Page) -> Locator:
    return page.get_by_role("region", name="Found")


def unfold(page: Page) -> None:
    page.get_by_text("More: what was found").click()


def store(page: Page, service: ServiceClient) -> dict:
    """Imports, checks that the run says what the preview said, and returns the run's comparisons."""
    expect(import_button(page)).to_be_enabled()
    headline = preview(page).get_by_role("heading")
    expect(headline).to_be_in_viewport()
    previewed = headline.inner_text()
    assert not re.search(r"(?<![\w-])--[a-z]", page.get_by_role("main").inner_text())
    import_button(page).click()
    page.wait_for_url("**/runs/*")
    expect(page.get_by_role("heading", name=previewed, exact=True)).to_be_visible()
    stored = service.api.get(f"/runs/{page.url.rpartition('/')[2]}/comparisons").json()
    assert stored["answer"]["headline"] == previewed
    return stored


def main_figure(stored: dict) -> tuple:
    [first] = [each for each in stored["comparisons"] if each["primary"]]
    return first["baseline"], first["setting"], pytest.approx(first["ratio"], abs=0.001)


def test_two_logs_are_named_and_imported_by_a_runner_who_can_undo_it(
    page: Page, bare_service: ServiceClient, tmp_path: Path
):
    others = upload(bare_service, "Another's", synthetic_rounds("off", [1, 2], machine="db-7"))
    page.request.get(Colleague(bare_service, "runner").api.post("/auth/links").raise_for_status().json()["url"])
    page.goto(bare_service.url + others)
    expect(page.get_by_role("button", name="Export")).to_be_visible()
    expect(page.get_by_role("button", name="Undo import")).to_have_count(0)

    page.goto(f"{bare_service.url}/import")
    drop(page, *logs(tmp_path, before=377_200, after=433_800))
    preview(page).get_by_role("button", name="protected side unknown").click()
    expect(preview(page).locator("[data-caveat=direction_unknown]")).to_be_visible()
    enter(row(page, "Setting before").get_by_label("Name"), "<b>on</b>")
    row(page, "Which had the mitigations on?").get_by_role("button", name="<b>on</b>").click()
    page.get_by_role("combobox", name="Machine").click()
    page.get_by_role("option", name="db-7").click()
    enter(page.get_by_label("Run name"), "Patch day")
    expect(import_button(page)).to_be_enabled()
    expect(preview(page).get_by_role("heading")).to_contain_text("13%")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the manifest").click()
    assert download.value.suggested_filename == "mitigauge.toml"
    assert tomllib.loads(download.value.path().read_text())["protected"] == ["<b>on</b>"]

    page.reload()
    expect(setting_of(page, "before.log")).to_have_value("<b>on</b>")
    expect(row(page, "Setting <b>on</b>").get_by_label("Protected")).to_be_checked()
    stored = store(page, bare_service)
    assert main_figure(stored) == ("after", "<b>on</b>", 377_200 / 433_800)
    assert stored["comparisons"][0]["machine"] == "db-7"
    expect(page.get_by_role("heading", level=1)).to_have_text("Patch day")

    page.get_by_role("button", name="Undo import").click()
    page.get_by_role("button", name="Delete the run").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Archive")
    assert bare_service.api.get(f"/runs/{stored['run_id']}").status_code == 404


def test_six_logs_are_grouped_by_their_names_and_a_stale_preview_cannot_be_imported(
    page: Page, bare_service: ServiceClient, tmp_path: Path
):
    files = logs(tmp_path, before1=801, before2=802, before3=803, after1=1001, after2=1002, after3=1003, after4=5)
    (tmp_path / "README.md").write_text("These logs are synthetic.\n")
    visit(page, bare_service, "/import")
    drop(page, *files, tmp_path / "README.md")
    expect(page.get_by_role("main")).to_contain_text("Left out the files that are empty or in no known format")
    for path in files:
        expect(setting_of(page, path.name)).to_have_value(path.stem[:-1])

    # The first request never gets an answer, so the reload finds both edits unsent.
    page.route("**/start", lambda _: None, times=1)
    with page.expect_request("**/start"):
        row(page, "after4.log").get_by_role("button", name="Leave out").click()
    row(page, "Setting before").get_by_label("Protected").check()
    expect(preview(page)).to_contain_text("out of date")
    expect(import_button(page)).to_be_disabled()
    page.reload()

    stored = store(page, bare_service)
    assert main_figure(stored) == ("after", "before", 802 / 1002)
    assert "before costs 20% (" in stored["answer"]["headline"]


def test_logs_that_are_only_numbered_are_assigned_by_hand_over_three_drops(
    page: Page, bare_service: ServiceClient, tmp_path: Path
):
    files = logs(tmp_path, run1=901, run2=902, run3=903, run4=1101, run5=1102, run6=1103)
    visit(page, bare_service, "/import")
    drop(page, *files[:3])
    page.get_by_label("Select all 3").check()
    enter(page.get_by_role("combobox", name="Setting of the selected files"), "on")
    drop(page, *files[3:5])
    drop(page, files[5])
    expect(setting_of(page, "run6.log")).to_be_enabled()
    expect(setting_of(page, "run1.log")).to_have_value("on")
    enter(setting_of(page, "run4.log"), "off")
    setting_of(page, "run5.log").click()
    page.get_by_role("option", name="off").click()
    setting_of(page, "run6.log").fill("of")
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    row(page, "Setting on").get_by_label("Protected").check()
    page.get_by_role("button", name="Give the rounds").click()
    for number, path in enumerate(files):
        enter(row(page, path.name).get_by_label("Round"), str(number % 3 + 1))
    assert main_figure(store(page, bare_service)) == ("off", "on", 902 / 1102)
    expect(page.get_by_role("main")).to_contain_text("3 rounds")


def test_a_damaged_upload_is_removed_and_a_lost_side_is_forgotten(
    page: Page, bare_service: ServiceClient, tmp_path: Path
):
    damaged = tmp_path / "more.tar.gz"
    damaged.write_bytes(gzip.compress(tarfile.TarInfo("a.log").tobuf())[:30])
    visit(page, bare_service, "/import")
    drop(page, *logs(tmp_path, old=701, new=601))
    row(page, "Setting new").get_by_label("Protected").check()
    drop(page, damaged)
    expect(preview(page)).to_contain_text("more.tar.gz")
    page.get_by_role("button", name="Remove: more.tar.gz").click()
    page.get_by_role("button", name="Remove the upload").click()
    expect(row(page, "Setting new").get_by_label("Protected")).to_be_checked()
    enter(setting_of(page, "new.log"), "patched")
    row(page, "Setting old").get_by_label("Baseline").check()
    assert main_figure(store(page, bare_service)) == ("old", "patched", 601 / 701)


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_spreadsheet_with_two_columns(page: Page, bare_service: ServiceClient, tmp_path: Path, suffix: str):
    level = 18_000 + len(suffix)
    rows = [["Run", "Before", "After"], *([n, level + n, 20_000 + n] for n in (1, 2, 3))]
    path = tmp_path / f"results.{suffix}"
    save_table(path, rows)
    page.set_viewport_size({"width": 390, "height": 800})
    visit(page, bare_service, "/import")
    page.locator("input[type=file]").first.set_input_files(path)
    expect(row(page, "Column After")).to_contain_text("20001")
    expect(setting_of(page, "Column After")).to_have_value("After")
    enter(row(page, "Setting After").get_by_label("Name"), "off")
    row(page, "Setting Before").get_by_label("Protected").check()
    expect(setting_of(page, "Column After")).to_have_value("off")
    page.get_by_label("Which way is better").select_option("higher")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.get_by_role("button", name="To the preview").click()
    stored = store(page, bare_service)
    assert main_figure(stored) == ("off", "Before", (level + 2) / 20_002)
    assert "Before costs 10% (" in stored["answer"]["headline"]


def test_an_ambiguous_table_is_asked_about_and_a_bad_choice_is_undone(
    page: Page, bare_service: ServiceClient, tmp_path: Path
):
    path = tmp_path / "unclear.csv"
    path.write_text("Benchmark,alpha,beta,Owner\npgbench,500,400,ann\npgbench,501,401,bo\npgbench,502,402,cy\n")
    visit(page, bare_service, "/import")
    drop(page, path)
    question = row(page, "How should unclear.csv be read?")
    expect(question.get_by_role("button")).to_have_count(2)
    expect(import_button(page)).to_be_disabled()
    question.get_by_role("button", name="They are settings").click()
    expect(import_button(page)).to_be_enabled()

    owner = row(page, "Column Owner").get_by_label("What it holds")
    owner.select_option(label="Names the setting")
    expect(preview(page)).to_contain_text("the column 'Owner' names the settings")
    page.get_by_role("button", name="Undo the change").click()
    owner.select_option(label="Leave out")
    page.get_by_label("Which way is better").select_option("lower")
    assert main_figure(store(page, bare_service)) == ("alpha", "beta", 501 / 401)


@pytest.mark.skipif(not VONDRA.exists(), reason="needs ../shared/corpus")
def test_vondras_folder_and_then_its_archive(page: Page, start_bare_service, tmp_path: Path):
    service = start_bare_service()
    with tarfile.open(VONDRA) as archive:
        archive.extractall(tmp_path, filter="data")
    visit(page, service, "/import")
    drop(page, *tmp_path.iterdir())
    unfold(page)
    expect(found(page)).to_contain_text("1 machine, 6 settings and 2 workloads")
    expect(row(page, "Setting noretpoline-nopti-nopcid").get_by_label("Baseline")).to_be_checked()
    import_button(page).click()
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
    unfold(page)
    layout = page.get_by_label("Layout 1", exact=True)
    expect(layout).to_have_value("{setting}/run-{sample}.log")
    layout.fill("{setting}/run-{round}.log")
    layout.press("Enter")
    page.get_by_label("Add a layout").fill("*/broken.csv")
    page.get_by_label("Add a layout").press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("broken.csv: line 2")
    expect(import_button(page)).to_be_disabled()
    page.get_by_role("button", name="Go on without 1 failed file").click()
    expect(found(page).get_by_role("row").filter(has_text="off")).to_contain_text("observed")
    expect(found(page).get_by_role("row").filter(has_text="pti")).to_contain_text("unverified")
    row(page, "Setting pti").get_by_label("Baseline").check()
    import_button(page).click()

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


def test_the_examples_have_their_credit_and_go_after_a_question(page: Page, start_bare_service):
    visit(page, start_bare_service(examples=True), "/runs")
    examples = page.get_by_role("row").filter(has_text="example")
    expect(examples).to_have_count(3)
    expect(examples.filter(has_text="Arshan Khanifar")).to_have_count(1)
    page.get_by_role("button", name="Remove the examples").click()
    page.get_by_role("button", name="Remove them").click()
    expect(examples).to_have_count(0)
    go_to(page, "See results")
    expect(page.get_by_role("heading", name="Nothing has been measured yet")).to_be_visible()


@pytest.mark.refusals(503)
def test_a_further_drop_that_cannot_be_sent_leaves_the_draft_as_it_was(
    page: Page, bare_service: ServiceClient, tmp_path: Path
):
    first, second, third = logs(tmp_path, off=301, on=201, other=101)
    visit(page, bare_service, "/import")
    drop(page, first, second)
    expect(import_button(page)).to_be_enabled()
    page.route("**/uploads/2?*", lambda route: route.fulfill(status=503, json={"detail": "Too busy."}), times=1)
    drop(page, third)
    expect(page.get_by_role("alert", name="The files were not changed")).to_contain_text("Too busy.")
    assert main_figure(store(page, bare_service)) == ("off", "on", 201 / 301)


def test_like_tables_are_tests_of_their_own_and_typing_counts_without_enter(
    page: Page, bare_service: ServiceClient, tmp_path: Path
):
    paths = [tmp_path / "a1.csv", tmp_path / "a2.csv"]
    for level, path in zip((1000, 50), paths, strict=True):
        save_table(path, [["off", "on"], *([level * n, level * n * 0.8] for n in (0.99, 1, 1.01))])
    visit(page, bare_service, "/import")
    drop(page, *paths)
    expect(row(page, "a2.csv").get_by_label("Test")).to_have_value("a2")
    expect(row(page, "First comparisons")).to_contain_text("20% lower")
    expect(row(page, "First comparisons")).not_to_contain_text("80.0%")
    expect(preview(page)).to_contain_text("“on” is taken for protected, going by the settings’ names")

    page.get_by_label("Unit").fill("tps")
    expect(preview(page)).to_contain_text("out of date")
    expect(row(page, "First comparisons")).to_contain_text(re.compile("800( tps|/s)"))
    row(page, "a1.csv").get_by_label("Test").fill("reads")
    expect(row(page, "First comparisons")).to_contain_text("reads")
    expect(import_button(page)).to_be_enabled()
    page.get_by_label("Run name").fill("Typed last")
    page.reload()
    expect(page.get_by_label("Run name")).to_have_value("Typed last")
    expect(page.get_by_role("button", name="Download the manifest")).to_be_enabled()

    page.get_by_role("link", name="Start again").click()
    page.get_by_role("link", name="Go on with that draft").click()
    assert {each["workload"] for each in store(page, bare_service)["comparisons"]} == {"reads", "a2"}
    expect(page.get_by_role("heading", level=1)).to_have_text("Typed last")


def test_a_missing_file_of_a_manifest_and_files_that_only_count_are_asked_about(
    page: Page, bare_service: ServiceClient, tmp_path: Path
):
    files = logs(tmp_path, run1=1301, run2=1302, run3=1004, run4=1005, run5=1006)
    manifest = tmp_path / "mitigauge.toml"
    manifest.write_text('machine = "db-9"\n[files]\n"run1.log" = "old"\n"run2.log" = "old"\n"gone.log" = "old"\n')
    visit(page, bare_service, "/import")
    drop(page, *files, manifest)
    expect(preview(page)).to_contain_text("gone.log")
    expect(setting_of(page, "run1.log")).to_have_value("old")
    expect(page.get_by_role("combobox", name="Machine")).to_have_value("db-9")
    expect(page.get_by_role("button", name="Set the manifest aside")).to_be_visible()
    page.get_by_role("button", name="Go on with the files that are here").click()

    expect(preview(page)).to_contain_text("Which setting is it for run3.log, run4.log and run5.log?")
    expect(preview(page).get_by_role("heading")).to_have_count(0)
    expect(import_button(page)).to_be_disabled()
    enter(page.get_by_role("combobox", name="Their setting"), "new")
    side = row(page, "Which had the mitigations on?").get_by_role("button", name="new")
    expect(import_button(page)).to_be_enabled()
    side.press("Enter")
    expect(preview(page).get_by_role("heading")).to_contain_text("new costs 23%")
    expect(side).to_be_focused()
