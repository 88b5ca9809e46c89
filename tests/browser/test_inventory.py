"""An admin goes from state files to the violations, on the inventory's page and on a machine's."""

from playwright.sync_api import Page, expect

from tests.browser.dashboard import visit
from tests.browser.plotted import serious_violations
from tests.inventory.files import LAYOUT, imported, write
from tests.support.service import ServiceClient


def test_a_use_is_declared_and_its_violations_are_found(page: Page, bare_service: ServiceClient, tmp_path):
    for number in range(30):
        write(tmp_path, f"web-{number:02}", disk=number)
    write(tmp_path, "zz-off", "haswell--mitigations-off", days_old=20)
    imported(bare_service, tmp_path, *LAYOUT, "--label", "web")
    visit(page, bare_service, "/machines")
    rows = page.get_by_role("group", name="Machines by vulnerabilities").locator("tbody tr")
    expect(rows.first).to_contain_text("zz-offmitigations off")
    expect(rows.first).to_contain_text("20 days agostale")
    expect(page.get_by_role("region", name="Twins")).to_contain_text("Measuring web-00 and zz-off would give")
    page.get_by_role("button", name="next page").click()
    expect(rows).to_have_count(6)

    page.get_by_label("web (31 machines)").select_option("users")
    page.get_by_role("button", name="Declare").click()
    expect(page.get_by_text("Of 31 machines, 31 violate their use")).to_be_visible()
    assert serious_violations(page) == []
    page.get_by_label("Open to").select_option("meltdown")
    page.reload()
    expect(rows).to_have_count(1)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV").click()
    assert [line.split(",")[0] for line in download.value.path().read_text().splitlines()] == ['"machine"', '"zz-off"']

    page.get_by_role("link", name="zz-off", exact=True).click()
    use = page.get_by_role("region", name="Use")
    expect(use.get_by_role("cell", name="Meltdown")).to_be_visible()
    use.get_by_label("Who runs code on it").select_option("trusted")
    use.get_by_role("button", name="Declare").click()
    expect(use).to_contain_text("It covered its use, trusted. It runs with mitigations off.")
