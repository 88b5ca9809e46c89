"""A paused schedule says who or what paused it."""

from tests.schedules.scheduling import Schedules
from tests.service.scripted_agent import ScriptedAgent


def test_a_restore_gives_its_reason_until_the_schedule_is_resumed(start_bare_service, tmp_path):
    service, backup = start_bare_service(), tmp_path / "backup.zip"
    schedules, run = Schedules(service), ScriptedAgent(service).request()
    active, paused = schedules.add(run), schedules.add(run)
    service.api.post(f"/schedules/{paused['id']}/pause").raise_for_status()
    assert service.cli("backup", backup).returncode == 0
    assert service.cli("restore", backup, "--replace").returncode == 0

    assert schedules.view(paused)["why_paused"] == "admin paused it."
    assert "It was paused when a backup was restored" in schedules.view(active)["why_paused"]
    assert service.cli("schedule", "list").stdout.count("when a backup was restored") == 1
    for action, why in (("resume", None), ("pause", "admin paused it.")):
        service.api.post(f"/schedules/{active['id']}/{action}").raise_for_status()
        assert schedules.view(active)["why_paused"] == why
