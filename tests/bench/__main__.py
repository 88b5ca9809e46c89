"""`make bench [ARGS="PART…"]` runs the parts in the order given. See docs/performance.md."""

import signal
import sys
import time
import traceback

from tests.bench import (
    against_lnt,
    files,
    fleet,
    idle_fleet,
    inventory,
    observing,
    pages,
    power,
    reports,
    screening,
    transfers,
    views,
    wide,
)
from tests.bench.estimates import guest as guest_estimates
from tests.bench.estimates import planted as planted_estimates
from tests.bench.estimates import speed as estimates_speed
from tests.bench.real import honesty, intervals, peers, planted, runs
from tests.bench.reboots import noise, times
from tests.bench.shared import Shared

# A new part is one module and one line here.
PARTS = {
    "intervals": intervals.measure,
    "peers": peers.measure,
    "honesty": honesty.measure,
    "planted": planted.measure,
    "estimates": lambda shared: planted_estimates.measure(shared.folder),
    "observing": lambda shared: observing.measure(shared.folder),
    "fleet-cost": lambda shared: estimates_speed.measure(shared.folder),
    "reboots": lambda shared: times.measure(shared.folder),
    "files": lambda shared: files.measure(shared.servers, shared.folder),
    "lnt": lambda shared: against_lnt.measure(shared.servers, shared.folder),
    "power": lambda shared: power.measure(shared.folder),
    "screening": lambda shared: screening.measure(runs.RELEASE, shared.folder),
    "transfers": lambda shared: transfers.measure(shared.servers, shared.folder),
    "reports": lambda shared: reports.measure(shared.servers, shared.folder),
    "views": lambda shared: views.measure(*shared.archives, shared.folder),
    "pages": lambda shared: pages.measure(shared.archives[1], shared.folder),
    "wide": wide.measure,
    "fleet": lambda shared: fleet.measure(shared.archives[1], shared.folder),
    "idle-fleet": lambda shared: idle_fleet.measure(shared.folder),
    "inventory": lambda shared: inventory.measure(shared.folder),
}
# These run only when they are named.
EXTRA_PARTS = {
    "estimates-in-a-guest": lambda shared: guest_estimates.measure(shared.folder),
    "noise": lambda shared: noise.measure(shared.folder),
    "files-in-full": lambda shared: files.measure(shared.servers, shared.folder, in_full=True),
    "wide-in-full": lambda shared: wide.measure(shared, in_full=True),
    "peers-in-full": lambda shared: peers.measure(shared, turns=4),
}


def main(wanted):
    known = PARTS | EXTRA_PARTS
    if not set(wanted) <= set(known):
        sys.exit(f"The parts are {', '.join(known)}.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # or the services would be left running
    failed = []
    with Shared() as shared:
        for name in wanted:
            print(f"== {name}")
            started = time.monotonic()
            try:
                known[name](shared)
            except Exception:
                traceback.print_exc()
                failed.append(name)
            print(f"== {name} took {time.monotonic() - started:.0f} s\n")
    if failed:
        sys.exit(f"These parts failed: {', '.join(failed)}.")


main(list(dict.fromkeys(sys.argv[1:] or PARTS)))
