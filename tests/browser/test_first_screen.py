"""What a page says before anyone scrolls, on a desk and on a phone, and by keyboard. All figures are synthetic."""

import pytest
from playwright.sync_api import Page, expect

from tests.browser.dashboard import chart, visit
from tests.browser.plotted import plotted, serious_violations
from tests.browser.stories import tell
from tests.service.scripted_agent import ScriptedAgent
from tests.support.in_process import InProcessService
from tests.support.views import choices_of, settled, view

DESK, PHONE = {"width": 1280, "height": 720}, {"width": 390, "height": 844}
TRUST = {"clear": "Solid", "noisy": "Weak", "incomplete": "Incomplete"}


@pytest.fixture(scope="module", params=list(TRUST))
def story(request, stores):
    with InProcessService(stores) as service:
        tell(service, request.param, "db-epyc")
        run_id = tell(service, request.param)
        settled(service)
        yield service, request.param, run_id


def pages_of(run_id):
    machine = "?machine=db-haswell"
    return ["/", f"/runs/{run_id}", f"/oltp{machine}", f"/olap{machine}", "/cross-cpu"]


def answer_at(service, address):
    name, choices = ("run", {"run": address[6:]}) if address.startswith("/runs/") else choices_of(address)
    return view(service, name, **choices)["answer"]


def fits_sideways(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize(("size", "scheme"), [(DESK, "light"), (PHONE, "dark")], ids=["desk", "phone"])
def test_the_first_screen_gives_the_finding(page: Page, story, size, scheme):
    service, told, run_id = story
    page.set_viewport_size(size)
    page.emulate_media(color_scheme=scheme)
    for address in pages_of(run_id):
        visit(page, service, address)
        answer, shown = answer_at(service, address), page.get_by_role("region", name="Answer")
        figure = shown.get_by_role("group", name="Key figure")
        expect(figure.locator("strong")).to_have_text(answer["figure"]["number"])
        assert answer["figure"]["number"].startswith(("up to", "Too noisy")) == (told == "noisy")
        expect(figure).to_contain_text("“Default mitigations” against “Mitigations off”")
        for part in (figure, shown.get_by_text(TRUST[told] + answer["trust"]["text"])):
            expect(part).to_be_in_viewport(ratio=1)
        assert plotted(page.get_by_role("figure").first)
        if size == DESK:
            expect(page.get_by_role("figure").first).to_be_in_viewport()
        above = "(fields, top) => fields.filter((each) => each.getBoundingClientRect().top < top).length"
        assert page.locator("select, input").evaluate_all(above, shown.bounding_box()["y"]) <= 4
        assert fits_sideways(page)
        if told == "incomplete" or address == "/":
            assert serious_violations(page) == []


@pytest.mark.parametrize("story", ["clear"], indirect=True)
def test_a_phone_keeps_the_menu_on_one_line_and_the_headings_of_tables(page: Page, story):
    service, _, run_id = story
    page.set_viewport_size(PHONE)
    visit(page, service, f"/runs/{run_id}?tab=comparisons")
    assert page.get_by_role("banner").bounding_box()["height"] < 60
    cells = page.get_by_role("group", name="Comparisons of pgbench").locator("tbody tr").first.locator("td")
    expect(cells).to_have_count(7)
    headings = cells.evaluate_all("(cells) => cells.map((each) => getComputedStyle(each, '::before').content)")
    assert [each.strip('"') for each in headings[3:]] == ["Ratio", "95% interval", "Verdict", "Finding"]

    page.get_by_role("button", name="Menu").click()
    menu = page.get_by_role("navigation", name="Pages")
    assert 0 < menu.get_by_role("link").count() <= 7
    menu.get_by_role("link", name="See results").click()
    expect(menu).to_be_hidden()
    for name in ("OLTP", "OLAP", "Cross-CPU", "History"):
        expect(page.get_by_role("navigation", name="Results").get_by_role("link", name=name)).to_be_in_viewport(ratio=1)

    page.goto(service.url + "/olap?draw=heat+map")
    heat_map = chart(page, "By query and setting")
    name = heat_map.locator(".annotation").first
    name.scroll_into_view_if_needed()
    heat_map.locator(".scrolls").evaluate("(frame) => frame.scrollBy(400, 0)")
    expect(heat_map.locator(".heatmap-label").first).not_to_be_in_viewport()
    expect(name).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize("story", ["incomplete"], indirect=True)
def test_the_keyboard_alone_reaches_a_page_its_caveats_and_a_comparison(page: Page, story):
    def reach(target):
        expect(target).to_be_visible()
        for _ in range(60):
            page.keyboard.press("Tab")
            if target.evaluate("(element) => element === document.activeElement"):
                return page.keyboard.press("Enter")
        pytest.fail("Tab does not reach it.")

    visit(page, story[0], "/")
    reach(page.get_by_role("link", name="Skip to the content"))
    expect(page.get_by_role("main")).to_be_focused()
    reach(page.get_by_role("link", name="OLTP"))
    expect(page.get_by_role("heading", level=1)).to_have_text("OLTP")
    reach(page.get_by_role("button", name="More choices"))
    expect(page.get_by_label("Values", exact=True)).to_be_visible()
    explanation = page.get_by_text("Outside what is counted here")
    expect(explanation).to_be_hidden()
    reach(page.get_by_role("button", name="gaps in other workloads"))
    expect(explanation).to_be_visible()
    reach(page.get_by_role("button", name="Method and details"))
    expect(page.get_by_text("3 comparisons against off")).to_be_visible()
    reach(page.get_by_role("button", name="Table"))
    reach(page.get_by_role("group", name="Table of").get_by_role("link").first)
    expect(page.get_by_role("heading", level=1)).to_contain_text("default against off")


@pytest.mark.parametrize("story", ["incomplete"], indirect=True)
def test_a_reports_first_page_is_one_sheet(page: Page, story, tmp_path):
    service, _, run_id = story
    for name, choices in (("run", {"run": run_id}), ("overview", {})):
        (tmp_path / "report.html").write_bytes(service.api.get(f"/views/{name}/report", params=choices).content)
        page.goto((tmp_path / "report.html").as_uri())
        first = page.locator(".first-page")
        expect(first.locator("[data-drawn]")).to_have_count(1)
        expect(first.get_by_role("heading", level=2).filter(has_text="What is left exposed")).to_be_visible()
        # With all else hidden, the number of sheets is that of the first page.
        page.add_style_tag(content=".first-page ~ *, footer { display: none } .first-page { break-after: auto }")
        assert page.pdf(format="A4").count(b"/Type /Page\n") == 1


def test_the_first_visit_is_about_this_machine_and_not_the_examples(page: Page, start_bare_service):
    service = start_bare_service(examples=True)
    settled(service)
    visit(page, service, "/")
    step = page.get_by_role("region", name="Next step")
    expect(step).to_contain_text("No machine has an agent yet")

    agent = ScriptedAgent(service)
    page.reload()
    machine = service.api.get(f"/machines/{agent.machine_id}").json()
    titles = {each["name"]: each["title"] for each in service.api.get("/vulnerabilities").json()}
    mitigated = [
        titles[name] for name, each in machine["state"]["vulnerabilities"].items() if each["status"] == "mitigated"
    ]
    for words in (agent.name, machine["facts"]["cpu_name"], *mitigated):
        expect(page.get_by_role("region", name="This machine")).to_contain_text(words)
    expect(step.get_by_role("link")).to_have_text(["Add a machine"])
    expect(page.get_by_role("figure")).to_have_count(0)
    assert serious_violations(page) == []

    page.get_by_role("link", name="Examples").click()
    expect(page.get_by_role("region", name="The studies").get_by_role("link")).to_have_count(3)
    page.get_by_role("link", name="OLTP").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("OLTP")
    expect(page.get_by_role("note", name="Example")).to_be_visible()
