"""Times `parse`, `compare` and `import` against an earlier commit, and on large inputs against small ones."""

from dataclasses import dataclass, field
from functools import partial
from itertools import count

import psycopg

from tests.bench import inputs
from tests.bench.timing import timed
from tests.bench.yardsticks import earlier_code
from tests.support.external_servers import new_database
from tests.support.service import MITIGAUGE, Service, clean_environment
from tests.support.synthetic_tables import SHAPES
from tests.support.usage import peak_megabytes, process_of, usage_of
from tests.support.waiting import wait_until

# The last commit that handled a table result by result.
EARLIER = "54e2ebb"
COMMANDS = ("parse", "compare", "import")
ROWS, LOGS, WORKBOOK_ROWS = (100_000, 1_000_000), (100, 1000), (10_000, 100_000)
# A quick command is repeated for this long, and its best turn counts.
_SECONDS_OF_TURNS = 3
_PROCESSES = {"API": "uvicorn", "worker": "worker"}
_databases = count()


@dataclass(frozen=True)
class Figures:
    seconds: float
    # Of the command alone.
    cpu_seconds: float
    # The peak of each process.
    megabytes: dict[str, float] = field(default_factory=dict)

    def __str__(self):
        return f"{self.seconds:7.2f} s {self.cpu_seconds:7.2f} s CPU"


def measure(servers, folder, in_full=False):
    """Without `in_full`, it leaves out what takes minutes by itself."""
    folder = folder / ("files-in-full" if in_full else "files")
    folder.mkdir()
    now, earlier = (partial(_figures, servers, folder, code) for code in ({}, earlier_code(EARLIER, folder)))
    tables = {shape: [inputs.csv(folder, rows, shape) for rows in ROWS] for shape in SHAPES}
    logs = [inputs.logs(folder, number) for number in LOGS]

    print(f"Against commit {EARLIER}: then, now, and how many times as fast by the clock and by the command's CPU")
    two, samples, results, rounds = inputs.two_small_files(folder), *(tables[each][0] for each in list(SHAPES)[:3])
    targets = {two: 2.5, results: 10}
    for command in COMMANDS:
        slow = {rounds, results} if command == "import" else {rounds}
        for given in (each for each in (two, logs[0], samples, results, rounds) if in_full or each not in slow):
            then, own = earlier(command, given), now(command, given)
            ratios = f"{then.seconds / own.seconds:5.1f} × {then.cpu_seconds / own.cpu_seconds:5.1f} ×"
            target = f"   target {targets[given]} ×" if command == "compare" and given in targets else ""
            print(f"  {command:8}{given.title:28}{then}  {own}  {ratios}{target}")

    print("Ten times the input: small, large, how many times as long, and each process's peak")
    workbooks = [inputs.workbook(folder, rows) for rows in WORKBOOK_ROWS]
    for command in COMMANDS:
        shapes = SHAPES if in_full or command != "import" else ("samples", "results")
        for small, large in (logs, *(tables[shape] for shape in shapes), workbooks):
            print(f"  {command:8}{large.title:28}{growth(now(command, small), now(command, large))}")


def growth(small, large):
    peaks = (
        f"{name} {low:.0f} → {large.megabytes[name]:.0f} MB ({large.megabytes[name] / low:.1f} ×)"
        for name, low in small.megabytes.items()
    )
    return f"{small}  {large}  {large.seconds / small.seconds:5.1f} ×   {', '.join(peaks)}"


def _figures(servers, folder, code, command, given):
    arguments = [*MITIGAUGE, command, *given.arguments_of(command)]
    if command == "import":
        return _import(new_database(servers, f"files_{next(_databases)}") | code, folder, arguments)
    turns = []
    while sum(each.seconds for each in turns) < _SECONDS_OF_TURNS:
        turns.append(usage_of(arguments, clean_environment(code)))
    best = min(turns, key=lambda each: each.seconds)
    return Figures(best.seconds, best.cpu_seconds, {"command": best.megabytes})


def _import(variables, folder, arguments):
    """Times an import until it is printed and in history. The service is new, since a peak never falls."""
    with Service(folder / "service", "--no-local-agent", env=variables) as service:
        env = clean_environment(variables | {"MITIGAUGE_URL": service.url, "MITIGAUGE_TOKEN": service.token})
        # This makes the service load all that it needs.
        first = inputs.csv(folder, 200, "samples")
        usage_of([*MITIGAUGE, "import", *first.arguments_of("import")], env)
        _wait_for_history(service)
        used = usage_of(arguments, env)
        waited, _ = timed(_wait_for_history, service)
        peaks = {name: peak_megabytes(process_of(service, word)) for name, word in _PROCESSES.items()}
    return Figures(used.seconds + waited, used.cpu_seconds, {"command": used.megabytes, **peaks})


def _wait_for_history(service):
    """Asks the database, since the page that shows what is pending would cost the API time and memory."""
    pending = "SELECT count(*) FROM runs LEFT JOIN tracked_runs ON run_id = runs.id WHERE shifts_due IS NOT FALSE"
    with psycopg.connect(service.database_url, autocommit=True) as db:
        wait_until(lambda: db.execute(pending).fetchone() == (0,), 1800, what="the worker", pause=0.05)
