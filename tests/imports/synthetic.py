"""Synthetic logs and states, and short ways to look at a study."""

from mitigauge.ingest.imports.choices import Choices
from mitigauge.ingest.imports.report import LayoutRule
from mitigauge.ingest.imports.study import read_study

PTI_ON = "meltdown:Mitigation: PTI\nspectre_v2:Mitigation: Retpolines\n"
PTI_OFF = "meltdown:Vulnerable\nspectre_v2:Mitigation: Retpolines\n"
ABORTED = "pgbench: error: client 3 aborted in command 1 (SQL) of script 0; perhaps the backend died\n"


def pgbench(tps, clients=4, scale=10):
    return (
        "transaction type: <builtin: select only>\n"
        f"scaling factor: {scale}\nquery mode: simple\nnumber of clients: {clients}\nnumber of threads: 2\n"
        f"duration: 10 s\nnumber of transactions actually processed: {round(tps * 10)}\n"
        f"latency average = {1000 * clients / tps:.3f} ms\ninitial connection time = 4.000 ms\n"
        f"tps = {tps:.6f} (without initial connection time)\n"
    )


def study_of(path, *patterns, **choices):
    return read_study([path], choices=Choices(layouts=[LayoutRule(each) for each in patterns], **choices))


def codes(study):
    return [caution.code for caution in study.warnings]


def primary(study):
    return [result for result in study.results if result.primary]


def accounts(study):
    return {file.source.below: (file.account.status, file.account.cause) for file in study.intake.files}
