"""The program that `install` leaves, whose Python the host may replace later."""

import subprocess
import sys

from mitigauge.control.agents.zipapp import agent_zipapp
from mitigauge.embedded import conda
from mitigauge_agent.installation.bytecode import with_bytecode
from mitigauge_core import __version__

_ORIGIN = "import sys; sys.path.insert(0, sys.argv[1]); from mitigauge_agent import cli; print(cli.__file__)"


def test_it_starts_from_bytecode_and_under_another_python_from_source(tmp_path):
    zipapp, program = tmp_path / "zipapp", tmp_path / "mitigauge-agent"
    zipapp.write_bytes(agent_zipapp())
    program.write_bytes(b"#!/p\n" + with_bytecode(zipapp, program))
    for python, suffix in [(sys.executable, ".pyc"), (conda.install(["python 3.9.*"]) / "python", ".py")]:
        assert subprocess.check_output([python, "-IS", program, "--version"], text=True).strip() == __version__
        assert subprocess.check_output([python, "-IS", "-c", _ORIGIN, program], text=True).strip().endswith(suffix)
