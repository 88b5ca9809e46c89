"""Measures batches of photo edits in a headless GIMP."""

from __future__ import annotations

import re

from mitigauge_agent.host.tools import Tool
from mitigauge_agent.workloads.base import Measured, Workload, bundled, cpu_count_parameter
from mitigauge_agent.workloads.bench import Bench
from mitigauge_agent.workloads.pictures import dimensions, ppm_pieces
from mitigauge_agent.workloads.prepared import prepare_once
from mitigauge_core.errors import WorkloadError
from mitigauge_core.protocol import DiskTerm, DurationTerm, Measurement, Parameter, WorkloadOffer
from mitigauge_core.workloads.parameters import members

_GIMP = Tool(
    "gimp-console",
    {**dict.fromkeys(("apt", "dnf", "zypper", "pacman", "apk"), "gimp"), "pkg": "gimp-app"},
    other_names=("gimp-console-3", "gimp-console-3.0", "gimp-console-2.10"),
)
_CASES = ["resize", "rotate", "auto-levels", "unsharp-mask"]
_CASE = Parameter("case", "list", "The edits to time; all by default.", choices=_CASES, identifies=False)
_WORK = "gimp-work"
# GEGL, GIMP's image library, cannot use more threads.
_MOST_THREADS = 64
_BYTES_A_MEGAPIXEL = 4e6
_PROFILE_BYTES = 1e7
_SAMPLE = re.compile(r"batch took ([0-9]+) s (-?[0-9]+) us")
_SCRIPT_ERROR = re.compile(r"batch command experienced .*error:?\s*(.*)")


class Gimp(Workload):
    name = "gimp"

    @classmethod
    def offer(cls) -> WorkloadOffer:
        limit_help = "Seconds after which a case counts as hung."
        return WorkloadOffer(
            name=cls.name,
            description="Photo edits in GIMP: the time to open, edit and save a batch of JPEG files.",
            category="cpu",
            parameters=[
                _CASE,
                Parameter("images", "integer", "Pictures in a batch.", 3, 1, 1000),
                Parameter("megapixels", "number", "Size of a picture.", 6, 0.01, 50),
                cpu_count_parameter("threads", f"GIMP's threads; it uses at most {_MOST_THREADS}."),
                Parameter("samples", "integer", "Batches of each case in a trial.", 1, 1, 100, identifies=False),
                Parameter("timeout", "integer", limit_help, 3600, 1, 30 * 86_400, identifies=False, advanced=True),
            ],
            trial_duration=[
                DurationTerm(2, ["case"]),
                DurationTerm(0.25, ["case", "megapixels"]),
                DurationTerm(0.25, ["case", "megapixels", "images", "samples"]),
            ],
            preparation_duration=[DurationTerm(8), DurationTerm(0.2, ["megapixels", "images"])],
            cases="case",
            needs=[_GIMP.need()],
            disk=[DiskTerm(_PROFILE_BYTES), DiskTerm(_BYTES_A_MEGAPIXEL, ["megapixels", "images"])],
        )

    def prepare(self, bench: Bench) -> None:
        def draw(draft: str) -> None:
            for number in range(self._images):
                for piece in ppm_pieces(number, *dimensions(float(self.params["megapixels"]))):
                    bench.run(["/bin/sh", "-c", 'cat >>"$0"', f"{draft}/{number}.ppm"], 600, stdin=piece)
            self._evaluate(bench, f'(convert-to-jpeg "{draft}" {self._images})', measured=False)
            bench.remove(*(f"{draft}/{number}.ppm" for number in range(self._images)))

        self.set_up(bench)
        # The profile starts empty. GIMP fills it on its first start, while the pictures are made.
        prepare_once(bench, self._profile, _PROFILE_BYTES, lambda _: None)
        prepare_once(bench, self._pictures, _BYTES_A_MEGAPIXEL * float(self.params["megapixels"]) * self._images, draw)

    def set_up(self, bench: Bench) -> None:
        bench.write(f"{_WORK}/edits.scm", bundled("scheme/gimp.scm"))
        bench.write(f"{_WORK}/gimprc", f"(num-processors {self._threads})\n(use-opencl no)\n")
        printed = bench.run([_GIMP.require(), "--version"], 60, env={"HOME": str(bench.workspace.scratch / _WORK)})
        version = re.search(r"version ([0-9]+\.[0-9]+\.[0-9]+)", printed)
        if version is None:
            raise WorkloadError(f"GIMP did not tell its version: {printed.strip()[:200]}")
        self._version = version[1]

    def measure(self, bench: Bench) -> Measured:
        measurements = [self._measure_case(bench, case) for case in members(_CASE, self.params)]
        return Measured(measurements, f"GIMP {self._version}")

    def clean_up(self, bench: Bench) -> None:
        bench.remove(_WORK)

    @property
    def _images(self) -> int:
        return int(self.params["images"])

    @property
    def _threads(self) -> int:
        return min(int(self.params["threads"]), _MOST_THREADS)

    @property
    def _profile(self) -> str:
        return f"gimp-{self._version}-profile"

    @property
    def _pictures(self) -> str:
        return f"gimp-{self._version}-{self._images}x{self.params['megapixels']}"

    def _measure_case(self, bench: Bench, case: str) -> Measurement:
        count = int(self.params["samples"])
        call = f'(time-batches {case} "{self._pictures}" "{_WORK}" {self._images} {count})'
        output = self._evaluate(bench, call, measured=True)
        samples = [int(seconds) + int(microseconds) / 1e6 for seconds, microseconds in _SAMPLE.findall(output)]
        if len(samples) != count:
            raise WorkloadError(f"GIMP finished {len(samples)} batches of {case}, not {count}.")
        return Measurement("time", "s", "lower", samples, {"case": case})

    def _evaluate(self, bench: Bench, call: str, *, measured: bool) -> str:
        # After an error GIMP 2 goes on to the next command. GIMP 3 skips it, and would wait for ever without --quit.
        ending = ["-b", "(gimp-quit 0)"] if self._version.startswith("2.") else ["--quit"]
        command = [
            *(str(_GIMP.require()), "--no-interface", "--no-data", "--no-fonts", "--stack-trace-mode=never"),
            f"--gimprc={bench.workspace.scratch / _WORK / 'gimprc'}",
            *("--batch-interpreter=plug-in-script-fu-eval", "-b", f'(begin (load "{_WORK}/edits.scm") {call})'),
            *ending,
        ]
        env = {
            "HOME": str(bench.workspace.scratch / self._profile),
            "TMPDIR": str(bench.workspace.scratch / _WORK),
            "GEGL_THREADS": str(self._threads),
        }
        limit = int(self.params["timeout"])
        output = bench.measure(command, limit, env=env).output if measured else bench.run(command, 3600, env=env)
        if error := _SCRIPT_ERROR.search(output):
            raise WorkloadError(f"GIMP's script failed: {error[1][:300]}")
        return output
