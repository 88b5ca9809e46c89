"""In links, reports, exports and alerts, a kernel line keeps its mitigation arguments only. The runs are synthetic."""

import io
import re
import zipfile
from dataclasses import asdict, replace
from urllib.parse import parse_qsl

import pytest

from mitigauge.insight.states.kernel_lines import Redaction
from mitigauge.present.exports.formats import FORMATS
from mitigauge_core import protocol
from mitigauge_core.settings.arguments import command_line
from tests.imports.synthetic import PTI_ON, pgbench
from tests.imports.uploads import finished, send, start
from tests.service.scripted_agent import ScriptedAgent, timing
from tests.support.people import client_of
from tests.support.ticking import alerts_about, unique
from tests.support.views import settled, view

# Each secret has "hush" in it.
LINE = (
    "BOOT_IMAGE=/vmlinuz-hush ro hushbare rd.iscsi.password=hushA tsx=off ip=192.0.2.5::::hushhost:eth0 "
    'cloud.key="hushB hushC" -- hushinit'
)
PLAIN_LINE = "hushbare vendor.pin=hushD nopti"


@pytest.mark.parametrize(
    ("text", "left"),
    [
        (LINE, "tsx=off"),
        (PLAIN_LINE, "nopti"),
        (f"## /proc/cmdline\n{LINE}\n## uname -r\n6.1", "## /proc/cmdline\ntsx=off\n## uname -r\n6.1"),
        (f"Reboot with: `{command_line(LINE, {'mds': 'off'})}`", "Reboot with: `mds=off […]"),
        (f"Reboot with: `{command_line(PLAIN_LINE, {'mds': 'off'})}`", "Reboot with: `mds=off […]"),
        (f"GRUB cannot pass {LINE!r:.61}", "GRUB cannot pass '[…]"),
        ("It rejects vendor.pin=hushD. Try again.", "It rejects […]. Try again."),
        # Lines that no state has.
        ("This boot is not off: it has hushE pti=off x=hushF", "This boot is not off: it has pti=off […]"),
        ("[ 0.1] Kernel command line: hushE nosmt", "[ 0.1] Kernel command line: nosmt […]"),
        ("nosmt a=hushE root=UUID=1 mds=full", "nosmt mds=full […]"),
        ("kexec -l --command-line=a=hushE nosmt failed", "kexec -l --command-line=nosmt […]"),
        ("The command line is listed twice, as 'a=hushE' and 'b'.", "The command line is listed twice, as […]"),
        ("kernel arguments gained a=hushE pti=off under off.", "kernel arguments gained pti=off […] under off."),
        ("kernel arguments gained ds=nocloud; token=hushE", "kernel arguments gained […]"),
        ("kernel arguments lost a=b; hushE; mds now vulnerable", "kernel arguments lost […]; mds now vulnerable"),
        ("kernel arguments lost hushE; microcode 1 → 2", "kernel arguments lost […]; microcode 1 → 2"),
        ('Unknown kernel command line parameters "hushE", will', "Unknown kernel command line parameters […]"),
        ("Its kernel command line parameters are a=hushE", "Its kernel command line parameters […]"),
        ("ip=192.0.2.7::192.0.2.1 a=hushE", "[…]"),
        ("ip=eth0:dhcp a=hushE", "[…]"),
        ("Try hushbare nopti a=hushE vendor.pin=hushD hushF", "Try nopti […]"),
        # Known words that are not neighbours.
        ("It was ro then; vendor.pin=hushD was set. Disk replaced", "It was ro then; […] was set. Disk replaced"),
        ("vendor.pin=hushD was set, and cloud.key=", "[…] was set, and […]"),
    ],
)
def test_a_line_is_known_however_it_is_quoted(text, left):
    assert Redaction([LINE, PLAIN_LINE]).text(text) == left


@pytest.mark.parametrize(
    "text",
    [
        "tps = 10.5 with clients=4, ro",
        "Command line: sysbench --root=/dev/shm --threads=2",
        "kernel arguments lost mitigations=off under off.",
        "isolcpus=2 is slower, with hw.ibrs_disable=0",
        "server listening ip=127.0.0.1:8080 tps=1234.5",
        "server listening ip=[::1]:8080 tps=1234.5",
        "The Linux kernel command line parameters are listed in the wiki. Rounds 1-2 are bad, with clients=4.",
    ],
)
def test_other_text_stays(text):
    assert Redaction([LINE, "ro isolcpus=2", "hw.ibrs_disable=0"], settings=["isolcpus=2"]).text(text) == text


def test_a_setting_keeps_its_name_but_shields_no_line():
    names = ["rd.luks=0", "rd.luks=1", "root=/dev/sda1", "root=/dev/nvme0n1", "ro quiet"]
    redaction = Redaction(["ro quiet", "root=/dev/sda1 a=hushA"], names)
    texts = [*names, "rd.luks=1 costs 5% against rd.luks=0 (clients=4).", "root=/dev/nv<br>me0n1<br>clients=4"]
    assert redaction.document(texts) == texts
    for line in ("root=/dev/sda1 a=hushA", "rd.luks=0 ro nopti b=hushB", "rd.luks=0 or rd.luks.key=hushC"):
        assert "hush" not in redaction.text(f"It has {line}")


def test_reduced_parameters_differ_between_exports_as_their_values_do():
    def exported(value, key="one"):
        return Redaction([f"ro {value}"], key=key).parameter(value)

    assert exported("numa=off") == exported("numa=off") != exported("numa=fake=4")
    assert exported("numa=off") != exported("numa=off", "another")


def test_ordinary_output_is_not_taken_apart(monkeypatch):
    redaction, looked_at = Redaction([LINE]), []
    monkeypatch.setattr(redaction, "_line", lambda line: looked_at.append(line) or "")
    redaction.text(f"iops=1 bw=12MiB/s\n{LINE}\nlat=3 avg=2")
    assert looked_at == [LINE]


def measure_with(agent, line):
    """The line turns up wherever an agent can put text."""
    agent.state = replace(agent.state, cmdline=line, raw=f"## /proc/cmdline\n{line}\n")
    agent.poll()
    run_id, job = agent.start_run(rounds=3), agent.poll()
    said = f"Reboot once with this command line: `{command_line(line, {'mds': 'off'})}`"
    agent.heartbeat(job, log=[protocol.LogLine(unique("line"), 0, said)], instruction=said).raise_for_status()
    agent.fail(job, job["trials"][0], said)
    for number, trial in enumerate(job["trials"][1:]):
        failed = timing(params={"query": 2}, status="failed", problem=said)
        agent.report(job, trial, timing(10 + number, params={"query": 1}), failed, output=f"$ cat\n{line}\n")
    checks = [protocol.Check("Next boot", False, said)]
    ending = protocol.JobReport("failed", True, agent.state, agent.state, problem=said, checks=checks)
    agent.http.post(f"/agent/jobs/{job['id']}/end", json=asdict(ending)).raise_for_status()
    return run_id


def import_with_lines(api):
    files = {f"{setting}/{n}.log": pgbench(tps + n) for setting, tps in (("off", 700), ("on", 600)) for n in (1, 2)}
    files |= {"on/state": f"{LINE}\n{PTI_ON}", "off/a.state": f"{LINE}\n{PTI_ON}", "off/b.state": f"{LINE}2\n{PTI_ON}"}
    route = send(api, {name: text.encode() for name, text in files.items()})
    choices = {"baseline": "off", "machine": unique("imported"), "layouts": [{"pattern": "{setting}/{sample}.log"}]}
    ended = finished(api, start(api, route, **choices))
    assert ended["state"] == "imported", ended
    return ended["run_id"]


def upload_with_lines_as_parameters(api):
    results = [
        {"machine": "lines", "setting": setting, "round": number, "workload": "w", "params": {"boot": LINE + end}}
        | {"metric": "rate", "unit": "1/s", "samples": [level + number]}
        for setting, level in (("off", 100), ("pti", 90))
        for end in "12"
        for number in (1, 2, 3)
    ]
    return api.post("/results", json={"baseline": "off", "results": results}).raise_for_status().json()["run_id"]


def exports_of(service, run_id):
    for name in FORMATS:
        reply = service.api.get(f"/runs/{run_id}/export", params={"format": name}).raise_for_status()
        if name == "archive":
            with zipfile.ZipFile(io.BytesIO(reply.content)) as archive:
                yield from ((member, archive.read(member).decode()) for member in archive.namelist())
        else:
            yield name, reply.text.rpartition("</main>")[0] or reply.text  # without the report's copy of Plotly


def shared(service, **subject):
    link = service.api.post("/shares", json={"states": True, "host_names": True, **subject}).raise_for_status().json()
    stranger = client_of(service)
    page = stranger.get(link["url"].removeprefix(service.url)).raise_for_status()
    rows = [row for part in page.json()["view"]["parts"] if part["title"] == "Raw output" for row in part["rows"]]
    outputs = (stranger.get(service.url + row["entries"][-1]["link"]).raise_for_status().text for row in rows)
    return page.text + "".join(outputs)


def test_a_planted_secret_is_in_nothing_that_leaves(bare_service):
    service, agent = bare_service, ScriptedAgent(bare_service)
    first, second = measure_with(agent, PLAIN_LINE), measure_with(agent, LINE)
    imported, uploaded = import_with_lines(service.api), upload_with_lines_as_parameters(service.api)
    settled(service)
    # Those who are signed in still see it.
    for route in (f"/runs/{second}", f"/runs/{second}/log", f"/runs/{imported}/comparisons"):
        assert "hush" in service.api.get(route).text

    left = {"alerts": str(alerts_about(service, agent.name))}
    for label, run_id in {"first": first, "second": second, "imported": imported, "uploaded": uploaded}.items():
        left |= {f"{label} {name}": text for name, text in exports_of(service, run_id)}
        left[f"{label} link"] = shared(service, run_id=run_id, raw_output=True)
        left[f"{label} link with no names"] = shared(service, run_id=run_id, raw_output=True, host_names=False)
    mark = next(each for each in view(service, "run", run=second)["parts"] if "figure" in each)["rows"][0]
    views = {
        "compare": {"a": first, "b": second},
        "history": {"machine": agent.name},
        "olap": {"machine": agent.name},
        "comparison": {"run": second, **dict(parse_qsl(mark["link"].partition("?")[2]))},
        "advice": {"run": second},
        "overview": {},
    }
    for name, choices in views.items():
        report = service.api.get(f"/views/{name}/report", params=choices).raise_for_status().text
        left[f"{name} report"] = report.rpartition("</main>")[0]
        saved = service.api.post("/saved-views", json={"name": unique(name), "view": name, "choices": choices})
        if saved.status_code != 409:  # it has nothing to show
            left[f"{name} link"] = shared(service, saved_view_id=saved.raise_for_status().json()["id"])

    around = {name: text[max(text.find("hush") - 80, 0) :][:120] for name, text in left.items() if "hush" in text}
    assert around == {}
    keeping = ["alerts", "second html", "second link", "second states.jsonl", "imported html", "imported states.jsonl"]
    for name in (*keeping, "compare link", "comparison link", "comparison report"):
        assert "tsx=off" in left[name], name
    assert "kernel arguments other than mitigations changed" in left["alerts"]
    cases = {row.split(",")[-1] for row in left["uploaded csv"].splitlines()[1:]}
    assert [bool(re.fullmatch(r"tsx=off \[…\] \(\w{12}\)", each)) for each in cases] == [True, True]


def test_the_rest_of_a_wrapped_line_goes_with_it():
    wrapped = "BOOT_IMAGE=/vmlinuz ro pw=hushA\n  cifs.pass=hushB quiet nopti\nhushC key=hushD\ntps = 5\nscale=1"
    for observed in ([], [wrapped.partition("\n")[0]]):
        assert Redaction(observed).text(wrapped).split("\n")[1:] == ["nopti […]", "[…]", "tps = 5", "scale=1"]
