"""Each page of the large archive in Chromium: from the click until its first screen, and then every chart, is drawn."""

from statistics import median

from playwright.sync_api import sync_playwright

from tests.browser.dashboard import go_to, launch_chromium
from tests.support.service import Service
from tests.support.views import part

REPEATS = 3
# It ends in the frame after the page has its content, and each figure its plot.
GO = """async ([address, content]) => {
  const frame = () => new Promise(requestAnimationFrame);
  const start = performance.now();
  window.__TSR_ROUTER__.history.push(address);
  const drawn = (figure) => figure.querySelector(".main-svg .xtick");
  const until = async (counts) => {
    while (!document.querySelector(content) || ![...document.querySelectorAll("figure")].filter(counts).every(drawn)) {
      if (performance.now() - start > 60000) throw new Error(`${address} was not drawn`);
      await frame();
    }
    await frame();
    return performance.now() - start;
  };
  return [await until((figure) => figure.getBoundingClientRect().top < innerHeight - 100), await until(() => true)];
}"""


def addresses(api):
    overview = api.get("/views/overview").json()
    oltp = api.get("/views/oltp").json()
    return {
        "archive": "/runs",
        "machines": "/machines",
        **{name: f"/{name}" for name in ("olap", "oltp", "workloads", "cross-cpu", "history")},
        "overview": "/",
        "history of a mean": "/history?workload=tpch&case=*",
        "two runs": part(overview, "What changed")["rows"][0]["entries"][-1]["link"],
        "a comparison": oltp["parts"][0]["rows"][0]["link"],
    }


def drawn_ms(page, url, address, content=None, machine="synthetic-49"):
    """From another page, so that nothing of this one is cached. The scripts are, as for anyone who has been here."""
    page.goto(f"{url}/history?workload=nginx&machine={machine}")
    page.wait_for_selector("figure .main-svg")
    go_to(page, "Import files")
    page.get_by_role("heading", name="Drop files").wait_for()
    content = content or {"/machines": ".matrix tbody tr", "/runs": "tbody tr"}.get(address, "figure")
    return page.evaluate(GO, [address, content])


def measure(large, folder):
    with Service(folder / "large", "--no-local-agent", env=large) as service, sync_playwright() as playwright:
        page = launch_chromium(playwright).new_page(viewport={"width": 1280, "height": 900})
        page.goto(service.sign_in_link())
        print(f"Pages with 1 million results: medians of {REPEATS}, and the first screen against the archive's list")
        plainest = None
        for name, address in addresses(service.api).items():
            turns = (drawn_ms(page, service.url, address) for _ in range(REPEATS))
            first, whole = map(median, zip(*turns, strict=True))
            plainest = plainest or first
            print(f"{name:20} first screen {first:5.0f} ms, whole page {whole:5.0f} ms, {first / plainest:4.1f} ×")
