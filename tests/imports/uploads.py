"""The import API, step by step."""

from mitigauge.ingest.imports.limits import CHUNK_BYTES
from tests.support.waiting import wait_until


def announce(api, files):
    uploads = [{"name": name, "size": len(data)} for name, data in files.items()]
    return f"/imports/{api.post('/imports', json={'uploads': uploads}).raise_for_status().json()['id']}"


def send(api, files):
    route = announce(api, files)
    for position, data in enumerate(files.values()):
        for offset in range(0, len(data), CHUNK_BYTES):
            api.put(
                f"{route}/uploads/{position}?offset={offset}",
                content=data[offset : offset + CHUNK_BYTES],
                headers={"Content-Type": "application/octet-stream"},
            ).raise_for_status()
    return route


def start(api, route, dry_run=False, **choices):
    api.post(f"{route}/start", json={"choices": choices, "dry_run": dry_run}).raise_for_status()
    return route


def finished(api, route):
    def ended():
        view = api.get(route).raise_for_status().json()
        return view["state"] in ("previewed", "imported", "failed") and view

    return wait_until(ended, 300, what="the import")
