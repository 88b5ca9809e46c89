"""Exports a synthetic run and imports it elsewhere, at its usual size and at ten times that."""

from tests.bench.timing import timed
from tests.support.external_servers import new_database
from tests.support.service import Service
from tests.support.synthetic_fleet import submission
from tests.support.usage import peak_megabytes, process_of
from tests.support.views import settled
from tests.support.waiting import wait_until

# Of 780 results each. The first size only makes a new process load all that it needs.
MACHINES = (1, 5, 50)
FORMATS = ("archive", "csv", "json")


def _run(machines):
    parts = [submission(number, 0, 1, rounds=10) for number in range(machines)]
    return parts[0] | {name: [each for part in parts for each in part[name]] for name in ("results", "states")}


def _export(service, run, kind):
    return service.api.get(f"/runs/{run}/export", params={"format": kind}).raise_for_status().content


def _import(service, name, content):
    opened = service.api.post("/imports", json={"uploads": [{"name": name, "size": len(content)}]}).json()
    route, step = f"/imports/{opened['id']}", opened["chunk_bytes"]
    for offset in range(0, len(content), step):
        piece = {"content": content[offset : offset + step], "headers": {"Content-Type": "application/octet-stream"}}
        service.api.put(f"{route}/uploads/0", params={"offset": offset}, **piece).raise_for_status()
    service.api.post(f"{route}/start", json={"choices": {"baseline": "default"}}).raise_for_status()
    wait_until(lambda: service.api.get(route).json()["state"] not in ("queued", "reading", "storing"), 600, pause=0.05)
    outcome = service.api.get(route).json()
    assert outcome["run_id"], outcome


def _report(title, figures):
    (short, low), (long, high) = figures[1:]
    print(f"{title:16}{short:6.2f} s {long:6.2f} s {long / short:5.1f} ×   {low:5.0f} MB {high:5.0f} MB")


def measure(servers, folder):
    def started(variables):
        return Service(folder / "transfers", "--no-local-agent", env=variables)

    with started(source := new_database(servers, "source")) as service:
        stored = [service.api.post("/results", json=_run(each)).raise_for_status().json() for each in MACHINES]
        settled(service)
    print(
        "A run of {:,} results and one of {:,}: time, and the process's peak".format(*(s["stored"] for s in stored[1:]))
    )
    files = {kind: [] for kind in FORMATS}
    for kind in FORMATS:
        with started(source) as service:  # anew, since a peak never falls
            figures = []
            for each in stored:
                seconds, content = timed(_export, service, each["run_id"], kind)
                files[kind].append(content)
                figures.append((seconds, peak_megabytes(process_of(service, "uvicorn"))))
            _report(f"export {kind}", figures)
    for kind, name in (("archive", "run.zip"), ("csv", "run.csv")):
        with started(new_database(servers, f"from_{kind}")) as service:
            worker, figures, analysed = process_of(service, "worker"), [], []
            for content in files[kind]:
                figures.append((timed(_import, service, name, content)[0], peak_megabytes(worker)))
                analysed.append((timed(settled, service)[0], peak_megabytes(worker)))
            _report(f"import {kind}", figures)
    _report("then analysing", analysed)
