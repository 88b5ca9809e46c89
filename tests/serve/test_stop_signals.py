import subprocess
import sys

SIGNAL_IN_A_DESTRUCTOR = """
import pathlib, signal, sys
from mitigauge_core.host.stop_signals import interrupt_on_stop_signals
from mitigauge.embedded.supervisor import Supervisor
from mitigauge_core.host.processes import Ledger

class Garbage:
    def __del__(self):
        signal.raise_signal(signal.SIGTERM)

interrupt_on_stop_signals()
Garbage()
try:
    Supervisor(Ledger(pathlib.Path(sys.argv[1]))).keep_alive()
except KeyboardInterrupt:
    print("stopped")
"""


def test_a_signal_whose_exception_python_drops_still_stops_the_supervisor(tmp_path):
    command = [sys.executable, "-c", SIGNAL_IN_A_DESTRUCTOR, tmp_path / "processes.json"]
    assert subprocess.check_output(command, stderr=subprocess.STDOUT, text=True, timeout=60) == "stopped\n"
