"""Times estimates and the total for 10,000 synthetic machines in 20 groups of twins, with 7 observations each."""

import psycopg

from tests.bench.timing import spell, timed
from tests.estimates.synthetic_twins import Twin, rates
from tests.support.service import Service

GROUPS, TWINS, REPEATS = 20, 500, 3
_SERVICES = [(f"service-{number}.service", "service", 10_000 // number) for number in range(1, 21)]
_ROUTES = ["/fleet-cost", "/views/fleet-cost", "/views/estimate", "/estimates", "/estimates?machine=live-0"]
_COPY = """
    WITH copies AS (
        INSERT INTO machines (name, labels, use, last_seen_at, protocol, snapshot_id, resting_state_id)
        SELECT name || '-' || number, labels, use, now(), protocol, snapshot_id, resting_state_id
        FROM machines, generate_series(1, %(twins)s) AS number WHERE id = %(id)s RETURNING id
    )
    INSERT INTO observed_rates (id, machine_id, ended_at, state_id, observation)
    SELECT gen_random_uuid(), copies.id, ended_at - day * interval '1 day', state_id,
        jsonb_set(observation, '{rates,syscalls}', to_jsonb(400000 * random()))
    FROM observed_rates, copies, generate_series(1, 7) AS day WHERE machine_id = %(id)s
"""


def measure(folder):
    with Service(folder / "estimates", "--no-local-agent") as service:
        with psycopg.connect(service.database_url, autocommit=True) as db:
            for group in range(GROUPS):
                lab, live = (Twin(service, f"6.1.{group}", f"{n}-{group}", use="trusted") for n in ("lab", "live"))
                lab.calibrate()
                lab.measure()
                live.observe(rates(50_000, busy=4), _SERVICES)
                db.execute(_COPY, {"twins": TWINS - 2, "id": live.agent.machine_id})
            db.execute("ANALYZE")
        print(f"Each route: its first request, and then the median and 95th percentile of {REPEATS}")
        for route in _ROUTES:
            replies = [timed(service.api.get, route) for _ in range(REPEATS + 1)]
            (first, *later), size = [each[0] for each in replies], len(replies[0][1].raise_for_status().content)
            print(f"{route:32} {1000 * first:5.0f} ms, then {spell(later)}, {size / 1000:7.0f} kB")
        seconds, done = timed(service.cli, "fleet-cost")
        print(f"`mitigauge fleet-cost` took {seconds:.1f} s. {done.stdout.splitlines()[0]}")
