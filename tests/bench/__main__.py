"""`make bench [ARGS="lnt transfers reports views pages fleet"]`. See docs/performance.md. All data is synthetic."""

import sys
import tempfile
from pathlib import Path

from tests.bench import against_lnt, fleet, pages, reports, transfers, views
from tests.bench.archives import build_archives
from tests.support.external_servers import external_servers

PARTS = ("lnt", "transfers", "reports", "views", "pages", "fleet")

wanted = set(sys.argv[1:] or PARTS)
if not wanted <= set(PARTS):
    sys.exit(f"The parts are {', '.join(PARTS)}.")
with external_servers("bench") as servers, tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    if "lnt" in wanted:
        against_lnt.measure(servers, folder)
    if "transfers" in wanted:
        transfers.measure(servers, folder)
    if "reports" in wanted:
        reports.measure(servers, folder)
    if wanted & {"views", "pages", "fleet"}:
        small, large = build_archives(servers, folder)
    if "views" in wanted:
        views.measure(small, large, folder)
    if "pages" in wanted:
        pages.measure(large, folder)
    if "fleet" in wanted:
        fleet.measure(large, folder)
