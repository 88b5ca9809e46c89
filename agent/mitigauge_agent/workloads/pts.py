"""Runs any test that a Phoronix Test Suite on the host has installed."""

from __future__ import annotations

import re
from pathlib import Path

from mitigauge_agent.host.tools import Tool
from mitigauge_agent.workloads.base import Measured, Workload, cpu_count_parameter
from mitigauge_agent.workloads.bench import Bench
from mitigauge_agent.workloads.pts_tests import installed_tests, read_config
from mitigauge_core.errors import WorkloadError
from mitigauge_core.formats.parsing.xml_tree import read_element
from mitigauge_core.protocol import DiskTerm, DurationTerm, Measurement, Parameter, WorkloadOffer
from mitigauge_core.workloads.parameters import LIST_SEPARATOR

# Debian has no package of it.
_SUITE = Tool("phoronix-test-suite", dict.fromkeys(("dnf", "zypper", "brew", "pkg"), "phoronix-test-suite"))
# The suite's user folder, afresh for each trial: the owner's settings and account play no part.
_WORK = "pts-work"
_RESULT = "trial"
# The suite prefers this to a user's own, if it may write to it.
_SYSTEM_CONFIG = "/etc/phoronix-test-suite.xml"
# The suite exits with 0 after these messages, and averages the runs that are left.
_FAILED_RUN = re.compile(
    r"^.*(?:quit with a non-zero exit status|did not produce a result|execution has been abandoned"
    r"|ended prematurely|run was exhausted|test is already running|is not enough space).*",
    re.MULTILINE,
)
_PROBLEM = re.compile(r"\[(?:PROBLEM|ERROR)\]\s*(.+)")


class Pts(Workload):
    name = "pts"

    @classmethod
    def offer(cls) -> WorkloadOffer:
        try:
            folder = read_config().path
            tests = installed_tests(folder)
            unavailable = None if tests else f"{folder} holds no installed test that the workloads' account can run."
        except WorkloadError as error:
            tests, unavailable = {}, str(error)
        need = _SUITE.need()
        entries = list(dict.fromkeys(word for test in tests.values() for word in test.choices))
        options_help = "Entries of the test's menus; each combination is a result. By default the first of each menu."
        limit_help = "Seconds after which the test counts as hung."
        return WorkloadOffer(
            name=cls.name,
            description="A test that is installed in the host's Phoronix Test Suite.",
            category="other",
            parameters=[
                Parameter("test", "choice", "An installed test.", next(iter(tests), None), choices=list(tests)),
                Parameter("options", "list", options_help, choices=entries, identifies=False),
                cpu_count_parameter("cpus", "The CPUs that the test is told of."),
                Parameter("samples", "integer", "Runs of the test in a trial.", 3, 1, 200, identifies=False),
                Parameter("warmup", "integer", "Runs first that do not count.", 1, 0, 50, identifies=False),
                Parameter("timeout", "integer", limit_help, 86_400, 1, 30 * 86_400, identifies=False, advanced=True),
            ],
            # A guess: a run takes from seconds to hours.
            trial_duration=[DurationTerm(15), DurationTerm(60, ["samples"]), DurationTerm(60, ["warmup"])],
            unavailable=unavailable if need.found else None,
            needs=[need],
            disk=[DiskTerm(5e7)],
        )

    def set_up(self, bench: Bench) -> None:
        config, identifier = read_config(), str(self.params.get("test"))
        test = installed_tests(config.path).get(identifier)
        if test is None:
            raise WorkloadError(f"{config.path} holds no test {identifier} that the workloads' account can run.")
        chosen = str(self.params["options"]).split(LIST_SEPARATOR) if "options" in self.params else []
        self._preset_options = test.preset_options(chosen, config.answers)
        if bench.succeeds(["test", "-w", _SYSTEM_CONFIG]):
            raise WorkloadError(f"The suite would obey {_SYSTEM_CONFIG}. Make it unwritable to the workloads' account.")
        bench.remove(_WORK)
        bench.write(f"{_WORK}/user-config.xml", _user_config(config.path, bench.workspace.scratch / _WORK))
        bench.run(["ln", "-s", config.path / "test-profiles", f"{_WORK}/test-profiles"], 60)

    def measure(self, bench: Bench) -> Measured:
        from mitigauge_core.formats.tools import pts  # only here: the idle agent stays small

        composite = self._batch_run(bench)
        parsed = pts.parse(composite)
        if parsed.failed_runs:
            raise WorkloadError(parsed.failed_runs[0].cause)
        measurements = [
            Measurement(
                each.metric,
                each.unit,
                each.better or "lower",
                each.samples,
                # What an import calls `test` is the description of the options.
                {"case" if name == "test" else name: value for name, value in each.params.items()},
                resolution=each.last_digit,
            )
            for each in parsed.results
        ]
        headers = read_element(composite, "PhoronixTestSuite").all("Generated")
        versions = [parsed.results[0].tool_version, *(each.text_of("TestClient") for each in headers)]
        return Measured(measurements, ", ".join(filter(None, versions)), parsed.cautions)

    def clean_up(self, bench: Bench) -> None:
        bench.remove(_WORK)

    def _batch_run(self, bench: Bench) -> str:
        """Runs the test, and returns its composite.xml. Unlike `batch-benchmark`, `batch-run` installs nothing."""
        command = [str(_SUITE.require()), "batch-run", str(self.params["test"])]
        env = self._environment(bench.workspace.scratch / _WORK)
        output = bench.measure(command, int(self.params["timeout"]), env=env, observe_children=True).output
        if failed := _FAILED_RUN.search(output):
            raise WorkloadError(f"{self.params['test']} failed: {failed[0].strip()[:300]}")
        path = f"{_WORK}/test-results/{_RESULT}/composite.xml"
        if not bench.succeeds(["grep", "-q", "<Result>", path]):
            problem = _PROBLEM.search(output)
            raise WorkloadError("The suite saved no result" + (f": {problem[1][:300]}" if problem else "."))
        return bench.run(["cat", path], 60)

    def _environment(self, work: Path) -> dict[str, str]:
        warmup = int(self.params["warmup"])
        return {
            # The suite finds the home folder in the password file, and appends names to this without a slash.
            "PTS_USER_PATH_OVERRIDE": f"{work}/",
            **dict.fromkeys(("HOME", "TMPDIR"), str(work)),
            **dict.fromkeys(("PTS_SILENT_MODE", "PTS_IGNORE_MODULES", "NO_COLOR"), "1"),
            **dict.fromkeys(("TEST_RESULTS_NAME", "TEST_RESULTS_IDENTIFIER"), _RESULT),
            "PRESET_OPTIONS": self._preset_options,
            "PTS_NPROC": str(self.params["cpus"]),
            "FORCE_TIMES_TO_RUN": str(warmup + int(self.params["samples"])),
            "IGNORE_RUNS": ",".join(str(number + 1) for number in range(warmup)),
        }


def _user_config(folder: Path, work: Path) -> str:
    from html import escape  # only here: the idle agent stays small

    def off(*names: str) -> dict[str, str]:
        return dict.fromkeys(names, "FALSE")

    sections = {
        "OpenBenchmarking": off("AnonymousUsageReporting", "AllowResultUploadsToOpenBenchmarking"),
        "Modules": {"AutoLoadModules": ""},
        "Installation": {
            "EnvironmentDirectory": f"{folder}/installed-tests/",
            "CacheDirectory": f"{work}/download-cache/",
        },
        "Testing": {
            "ResultsDirectory": f"{work}/test-results/",
            **off("SaveSystemLogs", "RemoveTestInstallOnCompletion", "AlwaysUploadResultsToOpenBenchmarking"),
        },
        "TestResultValidation": off("DynamicRunCount", "DropNoisyResults"),
        "BatchMode": {
            **dict.fromkeys(("Configured", "SaveResults"), "TRUE"),
            **off("OpenBrowser", "UploadResults", "RunAllTestCombinations"),
            **off("PromptForTestIdentifier", "PromptForTestDescription", "PromptSaveName"),
        },
        "Networking": dict.fromkeys(("NoInternetCommunication", "NoNetworkCommunication"), "TRUE"),
    }
    body = "".join(
        f"<{section}>{''.join(f'<{name}>{escape(value)}</{name}>' for name, value in values.items())}</{section}>\n"
        for section, values in sections.items()
    )
    return f'<?xml version="1.0"?>\n<PhoronixTestSuite><Options>\n{body}</Options></PhoronixTestSuite>\n'
