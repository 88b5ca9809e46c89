"""From a file on the host, through the form and a saved suite, to the views."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.dashboard import add_workload, bar_names, chart, choose_own_settings, visit
from tests.support.definitions import Definitions, shop_dumps
from tests.support.servers import public_folder
from tests.support.views import chosen, settled, view
from tests.support.waiting import wait_until

MANUAL = (Path(__file__).parents[2] / "docs/own-workloads.md").read_text()
SORTING, *_, QUERIES = re.findall(r"```toml\n(.*?)```", MANUAL, re.DOTALL)


@pytest.fixture
def definitions(work_dir):
    with public_folder() as folder:
        yield Definitions(folder, work_dir)


def test_the_manuals_examples_reach_the_dashboard(definitions, page, start_bare_service, tmp_path):
    service = start_bare_service()
    service.start_local_agent(tmp_path / "agent", definitions.environment)
    assert len(SORTING.splitlines()) < 20
    dump = definitions.write("shop.dump", shop_dumps()["-Fc"])
    definitions.write("reports/by-customer.sql", "SELECT customer, sum(total) FROM orders GROUP BY 1")
    definitions.write("reports/largest.sql", "SELECT max(total) FROM orders")
    definitions.write("shop.toml", QUERIES.replace("/srv/dumps/shop.dump", str(dump)))
    definitions.write("broken.toml", "rnu = 'true'")
    definitions.write("billing.toml", "class = 'oltp'\nrun = 'true'")
    definitions.write("sorting.toml", SORTING)

    def estimated(lines):
        request = {"machines": ["local"], "workloads": [{"name": "sorting", "params": {"lines": lines}}]}
        return service.api.post("/runs/estimate", json=request)

    wait_until(lambda: estimated(1000).is_success, 120, pause=0.5, what="the agent to offer it")
    assert estimated("1000; id").status_code == 422

    visit(page, service, "/runs/new")
    choose_own_settings(page)
    page.get_by_role("checkbox", name="local", exact=True).check()
    expect(page.get_by_role("group", name="CPU").get_by_role("button", name="Add sorting")).to_be_enabled()
    expect(page.get_by_role("button", name="Add broken")).to_be_disabled()
    page.get_by_text(re.compile(r"\d unavailable workload")).click()
    expect(page.get_by_text("Did you mean run")).to_be_visible()
    add_workload(page, "sorting", lines="20000")
    add_workload(page, "shop")
    add_workload(page, "billing")
    page.get_by_role("button", name="Save as a suite").click()
    page.get_by_role("dialog").get_by_label("Name").fill("Ours")
    page.get_by_role("dialog").get_by_role("button", name="Save").click()
    expect(page.get_by_label("Suite", exact=True)).to_have_value("ours")
    form = page.url
    page.get_by_role("checkbox", name="as-is", exact=True).check()
    page.get_by_role("checkbox", name="as-is-again").check()
    page.get_by_label("Rounds", exact=True).fill("2")
    expect(page.get_by_role("region", name="Plan")).to_contain_text("4 trials")
    page.get_by_role("button", name="Start run").click()
    expect(page.get_by_role("region", name="Answer")).to_contain_text("Restored", timeout=300_000)

    comparisons = service.api.get(f"/runs/{page.url.rpartition('/')[2]}/comparisons").json()["comparisons"]
    assert [(each["workload"], each["params"].get("query"), each["params"].get("lines")) for each in comparisons] == [
        ("sorting", None, 20000),
        ("shop", "by-customer", None),
        ("shop", "largest", None),
        ("billing", None, None),
    ]
    settled(service)
    page.goto(f"{service.url}/olap?workload=shop")
    assert sorted(bar_names(chart(page, "By query"))) == ["by-customer", "largest"]
    assert chosen(view(service, "oltp"))["workload"] == "billing"  # as its file declares, and its name does not tell
    page.goto(f"{service.url}/workloads?workload=sorting")
    expect(page.get_by_role("main").get_by_label("Workload", exact=True)).to_have_value("sorting")
    expect(page.locator(".barlayer .point").first).to_be_visible()

    page.goto(form)
    page.get_by_role("button", name=re.compile("^Delete")).click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.get_by_label("Suite", exact=True)).to_have_value("")
    assert not any(each["saved"] for each in service.api.get("/suites").json())
