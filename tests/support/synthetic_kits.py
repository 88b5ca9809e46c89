"""Tiny synthetic kits and packages, whose programs are shell scripts, and a loopback server for them."""

import hashlib
import io
import json
import tarfile
import threading
import zipfile
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from mitigauge_agent.host.kit_checks import this_platform
from mitigauge_core.host.kit_format import MANIFEST_FILE, KitManifest, Placeholder, Program
from mitigauge_core.wire import encode

BUILT_FOR = "/built/for/" + "x" * 140


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def member(name, content=b"", **fields):
    header = tarfile.TarInfo(name)
    header.size, header.mode = len(content), 0o755
    for field, value in fields.items():
        setattr(header, field, value)
    return header, content


def link(name, target):
    return member(name, type=tarfile.SYMTYPE, linkname=target)


def tar_of(members, mode="w"):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode=mode) as tar:
        for header, content in members:
            tar.addfile(header, io.BytesIO(content))
    return archive.getvalue()


def synthetic_kit(*more, script=f"echo {BUILT_FOR}/share", **changes):
    fields = {
        "platform": this_platform(),
        "glibc": "2.17",
        "tools": {"fio": "0.1"},
        "programs": [Program("fio")],
        "placeholders": {"bin/fio": Placeholder(BUILT_FOR, False), "lib/strings": Placeholder(BUILT_FOR, True)},
        "packages": {},
    }
    manifest = member(MANIFEST_FILE, encode(KitManifest(**fields | changes)).encode())
    return tar_of([manifest, member("bin/fio", f"#!/bin/sh\n{script}\n".encode()), *more])


def write_channel(folder, platform, packages):
    """A conda-forge in `folder`. `packages` gives each name its dependencies and members."""
    records = {}
    for subdir in (platform, "noarch"):
        (folder / "conda-forge" / subdir).mkdir(parents=True)
    for name, (depends, members) in packages.items():
        paths = [
            {"_path": header.name} | ({"prefix_placeholder": BUILT_FOR} if BUILT_FOR.encode() in content else {})
            for header, content in members
        ]
        package = tar_of([member("info/paths.json", json.dumps({"paths": paths}).encode()), *members], "w:bz2")
        file_name = f"{name}-0.1-0.tar.bz2"
        (folder / "conda-forge" / platform / file_name).write_bytes(package)
        record = {"name": name, "version": "0.1", "build": "0", "build_number": 0, "subdir": platform}
        records[file_name] = record | {"depends": depends, "sha256": sha256(package)}
    for subdir, listed in ((platform, records), ("noarch", {})):
        repodata = {"info": {"subdir": subdir}, "packages": listed, "packages.conda": {}}
        (folder / "conda-forge" / subdir / "repodata.json").write_text(json.dumps(repodata))


def write_index(folder, machine):
    """A PyPI in `folder`, at /simple."""
    project = folder / "simple/tpchgen-cli"
    project.mkdir(parents=True)
    with zipfile.ZipFile(project / f"tpchgen_cli-4.9-py3-none-manylinux_2_17_{machine}.whl", "w") as wheel:
        wheel.writestr("tpchgen_cli-4.9.data/scripts/tpchgen-cli", "#!/bin/sh\n")
        wheel.writestr("tpchgen_cli-4.9.dist-info/METADATA", "Metadata-Version: 2.1\nName: tpchgen-cli\nVersion: 4.9\n")
        wheel.writestr("tpchgen_cli-4.9.dist-info/WHEEL", "Wheel-Version: 1.0\n")


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def serving(folder, handler=QuietHandler):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
