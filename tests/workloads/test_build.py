"""The kernel and the generated project are built for real. FreeBSD's make is a stand-in."""

import re
import shutil

import pytest

from mitigauge_agent.workloads.registry import offer_of
from mitigauge_core.formats.tools import time_command
from mitigauge_core.workloads.needs import disk_bytes, seconds_of
from tests.support.jobs import job_of, workload
from tests.support.measuring import compared
from tests.support.stand_in_host import stand_in_host


@pytest.fixture
def host(agent, monkeypatch):
    with stand_in_host(agent, monkeypatch) as made:
        yield made


def name_source(host, name, path):
    host.write(f"config/sources/{name}.toml", f'path = "{path}"')


def freebsd_tree(host, name, *more_files):
    for file in ("Makefile.inc1", *more_files):
        host.write(f"{name}/{file}")
    host.write(f"{name}/sys/conf/newvers.sh", 'TYPE="FreeBSD"\nREVISION="14.1"\nBRANCH="RELEASE-p2"\n')
    name_source(host, name, host.folder / name)
    return host.folder / name


@pytest.mark.needs("linux-source", "flex", "bison", "bc")
def test_the_distributions_kernel_yields_a_comparison(service):
    comparisons = compared(service, "build", rounds=1, preset="linux", config="allnoconfig", target="init")
    assert {each["metric"]: each["primary"] for each in comparisons} == {"real": True, "user": False, "sys": False}


def test_every_sample_builds_the_whole_generated_project(agent, host):
    # A compiler that tells what it is asked to make.
    compiler = host.write("cc", f'#!/bin/sh\ncase "$*" in *.o*) echo "cc $*";; esac\nexec {shutil.which("cc")} "$@"\n')
    agent.environment["CC"] = str(compiler)
    (trial,), _ = agent.run(job_of([workload("build", files=2, jobs=3, samples=2, warmup=1)]))
    (build,) = trial["executions"]
    assert build["output"].count("make -s -j 3 ") == 3
    assert sorted(re.findall(r"^cc .*-o (\S+)", build["output"], re.MULTILINE)) == sorted(
        ["main.o", "unit0.o", "unit1.o", "program"] * 3
    )
    imported = time_command.parse(build["output"]).results
    assert [(each["metric"], each["unit"], each["primary"], each["samples"]) for each in build["measurements"]] == [
        (each.metric, each.unit, each.primary, pytest.approx(each.samples, abs=1e-6)) for each in imported
    ]
    assert [len(each.samples) for each in imported] == [2, 2, 2]
    assert not (agent.work_dir / "scratch/build-objects").exists()


def test_the_owners_kernel_is_configured_once_and_built_out_of_tree(agent, host):
    makefile = "VERSION = 6\nPATCHLEVEL = 9\nSUBLEVEL = 0\nEXTRAVERSION = -rc1\n"
    makefile += "allnoconfig:\n\techo configured >>$(O)/.config\n"
    makefile += ".PHONY: kernel/\nkernel/:\n\tcat $(O)/.config; echo built >>$(O)/.config\n"
    host.write("linux-6.9/Makefile", makefile)
    for name in ("Kbuild", "arch/Kconfig", "include/Kbuild", "scripts/Makefile", "kernel/Makefile"):
        host.write(f"linux-6.9/{name}")
    tarball = shutil.make_archive(host.folder / "linux", "gztar", host.folder, "linux-6.9")
    (host.folder / "linux.tar.gz").chmod(0o644)
    name_source(host, "packed", tarball)
    name_source(host, "tree", host.folder / "linux-6.9")
    chosen = {"preset": "linux", "config": "allnoconfig", "target": "kernel", "samples": 2}
    trials, _ = agent.run(job_of([workload("build", source=each, **chosen) for each in ("packed", "tree")], rounds=2))
    for build in (build for trial in trials for build in trial["executions"]):
        assert build["tool_version"].startswith("Linux 6.9.0-rc1, ")
        assert re.findall("^(?:configured|built)$", build["output"], re.MULTILINE) == ["configured"] * 2


def test_buildworld_gets_an_empty_object_folder_and_none_of_the_hosts_options(agent, host):
    host.install("freebsd-make", "make")
    tree = freebsd_tree(host, "src")
    freebsd_tree(host, "broken-src", "broken")
    freebsd_tree(host, "hanging-src", "hanging")
    requests = [
        workload("build", preset="buildworld", source="src", jobs=32, samples=2),
        workload("build", preset="buildworld", source="broken-src"),
        workload("build", preset="buildworld", source="hanging-src", timeout=1),
    ]
    (trial,), _ = agent.run(job_of(requests))
    build, broken, hung = trial["executions"]
    objects = agent.work_dir.resolve() / "scratch/build-objects"
    told = {f"in {tree}: -s -j 32 buildworld", f"MAKEOBJDIRPREFIX={objects}", "SRCCONF=/dev/null"}
    assert told <= set(build["output"].splitlines())
    assert build["tool_version"].startswith("FreeBSD 14.1-RELEASE-p2, ")
    assert [(each["metric"], each["unit"], each["better"]) for each in build["measurements"]] == [
        (metric, "s", "lower") for metric in ("real", "user", "sys")
    ]
    assert broken["problem"] == "make exited with 2: *** [buildworld] Error code 2"
    assert hung["problem"] == "make was still running after 1 s, and was stopped."
    assert not objects.exists()


def test_a_source_or_parameter_that_cannot_be_used_is_named(agent, host):
    freebsd_tree(host, "freebsd")
    name_source(host, "gone", host.folder / "nothing")
    name_source(host, "relative", "src")
    name_source(host, "damaged", host.write("damaged.tar", "no archive"))
    host.write("config/sources/misspelt.toml", 'pth = "/usr/src"')
    problems = {
        "freebsd": "is not this preset's source: it has no Kbuild.",
        "gone": f"there is no {host.folder}/nothing.",
        "relative": "relative.toml cannot be used: its path must be absolute.",
        "damaged": "tar exited with 2",
        "misspelt": "Did you mean path?",
    }
    requests = [workload("build", preset="linux", source=name) for name in problems]
    (trial,), _ = agent.run(job_of([*requests, workload("build", config="tinyconfig")]))
    for build, problem in zip(
        trial["executions"], [*problems.values(), "The preset generated takes no config."], strict=True
    ):
        assert problem in build["problem"]


@pytest.mark.parametrize(
    ("left_out", "spelt_out", "smaller"),
    [
        ({}, {"files": 1000}, {"files": 10}),
        ({"preset": "linux"}, {"config": "defconfig", "target": "all"}, {"config": "tinyconfig"}),
    ],
)
def test_estimates_know_a_presets_defaults(left_out, spelt_out, smaller):
    def estimates(more):
        offer, params = offer_of("build"), workload("build", **left_out, **more).params
        return seconds_of(offer.trial_duration, offer, params), disk_bytes(offer, params)

    assert estimates({}) == pytest.approx(estimates(spelt_out))
    assert all(less < more for less, more in zip(estimates(smaller), estimates({}), strict=True))
