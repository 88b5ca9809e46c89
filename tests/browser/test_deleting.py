import re
import uuid

import pytest
from playwright.sync_api import Page, expect

from tests.browser.dashboard import visit
from tests.serve.stored_runs import store_run
from tests.support.service import ServiceClient


@pytest.mark.refusals(404)
def test_a_run_is_deleted_restored_and_purged(page: Page, bare_service: ServiceClient):
    run_id, name = store_run(bare_service), uuid.uuid4().hex
    bare_service.api.patch(f"/runs/{run_id}", json={"name": name}).raise_for_status()
    row = page.get_by_role("row").filter(has_text=name)

    def delete_from_the_archive():
        row.get_by_role("button", name="Delete").click()
        page.get_by_role("button", name="Delete the run").click()
        expect(row).to_have_count(0)

    visit(page, bare_service, "/runs")
    delete_from_the_archive()
    page.goto(f"{bare_service.url}/runs/{run_id}")
    expect(page.get_by_role("heading", name=f"{name} was deleted")).to_be_visible()
    page.get_by_role("button", name="Restore").click()
    expect(page.get_by_role("heading", level=1)).to_have_text(name)

    page.get_by_role("button", name="Undo import").click()
    page.get_by_role("button", name="Delete the run").click()
    page.get_by_role("link", name="Deleted runs").click()
    row.get_by_role("button", name="Restore").click()
    expect(row).to_have_count(0)
    page.get_by_role("link", name="Back to the Archive").click()
    expect(page).to_have_url(re.compile(r"/runs$"))
    delete_from_the_archive()

    page.get_by_role("link", name="Deleted runs").click()
    row.get_by_role("button", name="Purge now").click()
    page.get_by_role("button", name="Purge the run").click()
    expect(row).to_have_count(0)
    assert bare_service.api.get("/deleted-runs", params={"id_prefix": run_id}).json() == []
