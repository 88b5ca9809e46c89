"""The steps in workloads/base.py, followed in a copy of the agent, give a workload that runs."""

import json
import re
import shutil
import subprocess
import textwrap
from pathlib import Path

from mitigauge_agent.workloads import base
from tests.support.jobs import AGENT
from tests.support.service import clean_environment


def test_the_example_runs_as_it_is_written(tmp_path, work_dir):
    example, registry_line = re.search(r'(?s)\n\n( {4}from .*)\n\n2\. .*?: (".*?")\.\n', base.__doc__).groups()
    package = shutil.copytree(Path(base.__file__).parents[1], tmp_path / "mitigauge_agent")
    (package / "workloads/copy_bytes.py").write_text(textwrap.dedent(example))
    registry = package / "workloads/registry.py"
    registry.write_text(registry.read_text().replace("BUILT_IN = {", f"BUILT_IN = {{{registry_line},"))

    env = clean_environment({"PYTHONPATH": str(tmp_path), "MITIGAUGE_AGENT_WORK_DIR": str(work_dir)})
    tried = subprocess.run(
        [*AGENT, "try", "--json", "copy-bytes"], env=env, capture_output=True, text=True, timeout=120
    )

    assert tried.returncode == 0, tried.stderr
    execution = json.loads(tried.stdout)
    assert execution["status"] == "finished"
    assert [(each["metric"], len(each["samples"])) for each in execution["measurements"]] == [("time", 3)]
    assert execution["output"].count("100000+0 records out") == 3
