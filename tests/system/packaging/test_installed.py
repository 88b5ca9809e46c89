import re

import httpx
import pytest

from tests.support.views import settled
from tests.system.packaging.short_run import complete_a_short_run

pytestmark = pytest.mark.needs("git")


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_an_installation_serves_the_dashboard_and_completes_a_run(start_installed, way):
    service = start_installed(way)

    with httpx.Client(base_url=service.url, trust_env=False) as browser:
        page = browser.get("/").raise_for_status().text
        script = re.search(r'<script[^>]* src="(/assets/[^"]+\.js)"', page)
        assert script, page
        assert "javascript" in browser.get(script[1]).raise_for_status().headers["content-type"]

    assert [run["is_example"] for run in service.api.get("/runs").json()] == [True] * 3
    assert "vondra-e5" in [each["name"] for each in service.api.get("/manifests").json()]
    complete_a_short_run(service, "local")
    settled(service)
    assert "Plotly.newPlot" in service.api.get("/views/cross-cpu/report").raise_for_status().text
    assert "exited with status" not in service.output
