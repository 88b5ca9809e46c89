import json

import pytest

from tests.estimates.synthetic_twins import CORES, rates, state_file, state_of
from tests.support.uploads import codes, message

# The geometric mean of pgbench's 12% and redis's 30%.
MEASURED = 1 - (0.88 * 0.7) ** 0.5


@pytest.fixture(scope="module")
def family(twins):
    twin = twins()
    lab = twin(name="lab", use="trusted", labels=["lab"])
    lab.calibrate()
    lab.measure()
    twin(name="batch1", use="trusted", labels=["batch"]).observe(rates(50_000, busy=4))
    twin(name="shared1", use="users", labels=["shared"]).observe(rates(100_000, busy=4))
    twin(name="plain1", labels=["plain"]).observe(rates(100_000, busy=4))
    twin(name="unobserved1", use="trusted", labels=["unobserved"])
    twin(name="open1", setting="off", use="trusted")
    twins()(name="stranger1", use="trusted")
    return twin


def total(service, **query):
    return service.api.get("/fleet-cost", params=query).raise_for_status().json()


def ends(amount, of="cores"):
    return amount[of]["low"], amount[of]["high"]


def test_the_three_parts_stand_side_by_side(service, family):
    found = total(service, core_price=10)
    sizes = {part: found[part]["machines"] for part in ("measured", "estimated", "unknown", "switched_off")}
    assert sizes == {"measured": 1, "estimated": 3, "unknown": 2, "switched_off": 1}
    assert ends(found["measured"]["cost"]) == pytest.approx([MEASURED * CORES] * 2, rel=0.03)
    assert ends(found["estimated"]["cost"]) == pytest.approx((0.25 * CORES, 0.5 * CORES), rel=0.1)
    assert ends(found["estimated"]["cost"], "money") == pytest.approx(
        [10 * e for e in ends(found["estimated"]["cost"])]
    )
    assert found["unknown"]["cores"] == 2 * CORES
    assert {each["names"] for each in found["unknown_groups"]} == {"unobserved1", "stranger1"}
    answer = found["answer"]
    assert answer["headline"].startswith("Incomplete: 2 of 7 machines have no known cost. Measured on 1 machine")
    assert "Estimated on 3 machines" in answer["headline"]
    assert not answer["complete"]


def test_only_what_a_use_does_not_need_can_be_won_back(service, family):
    found = total(service)
    assert found["measured"]["can_win_back"] == found["measured"]["cost"]
    assert ends(found["estimated"]["can_win_back"]) == pytest.approx((0.05 * CORES, 0.1 * CORES), rel=0.1)
    to_take = {each["names"]: each["setting_to_take"] for each in found["groups"]}
    assert to_take == {"lab": "off", "batch1": "off", "shared1": None, "plain1": None}
    assert "plain1" in message(found["answer"], "undeclared_use")
    assert "shared1" in message(found["answer"], "violations")
    assert "No measured setting is shown to win" in total(service, label="shared")["answer"]["details"][0]


def test_a_twin_with_no_rates_is_estimated_only_on_the_users_word(service, family):
    assert total(service, label="unobserved")["estimated"]["machines"] == 0
    found = total(service, label="unobserved", like="pgbench")
    assert (found["measured"]["machines"], found["answer"]["complete"]) == (0, True)
    assert ends(found["estimated"]["cost"]) == pytest.approx([0.12 * CORES] * 2, rel=0.05)
    assert "assumed_work" in codes(found["answer"])
    assert "pgbench" in service.api.get("/fleet-cost", params={"like": "pgbenc"}).json()["detail"]


def test_a_folder_of_state_files_takes_its_cost_from_one_measured_twin(service, twins, family, tmp_path):
    lab = twins()()
    for name in ("file1", "file2"):
        (tmp_path / f"{name}.txt").write_text(state_file(state_of("default", lab.kernel)))
    service.cli("import", str(tmp_path), "--layout", "{machine}.txt", "--label", "files")
    service.cli("label", "files", "--use", "trusted")
    assert "No twin has been measured" in message(total(service, label="files")["answer"], "unknown_cost")
    lab.measure()
    assert "no agent observes the load" in message(total(service, label="files")["answer"], "unknown_cost")
    estimated = total(service, label="files", like="redis")["estimated"]
    assert estimated["machines"] == 2
    assert ends(estimated["can_win_back"]) == pytest.approx([0.3 * 2 * CORES] * 2, rel=0.03)


def test_a_newer_and_narrower_run_does_not_lower_the_cost(service, twins, family):
    lab = twins()(use="trusted")
    lab.measure()
    before = total(service, label=lab.kernel)["measured"]["cost"]
    lab.measure(settings=("default", "no-pti"))
    found = total(service, label=lab.kernel)
    assert (found["measured"]["cost"], found["groups"][0]["against"]) == (before, "off")
    assert "some_mitigations" not in codes(found["answer"])


def test_after_a_roll_out_the_twins_still_count_as_measured_and_another_use_is_warned_of(service, twins, family):
    lab = twins()(use="tenants")
    run_id = lab.measure()
    rollout = service.api.get(f"/runs/{run_id}/advice/rollout", params={"use": "trusted", "form": "grub"}).json()
    assert f"Beware: {lab.name} is declared to have the use tenants, which off does not cover." in rollout["summary"]
    lab.rest_in("off")
    (group,) = service.api.get("/inventory", params={"label": lab.kernel}).json()["twins"]["groups"]
    assert (group["measured"], group["to_measure"]) == (True, None)


def test_a_cut_file_and_a_mitigation_that_was_brought_back_are_unknown(service, family, tmp_path):
    whole, off = (state_file(state_of(each, "6.1.0-cut")) for each in ("default", "off"))
    (tmp_path / "cut.txt").write_text("".join(line for line in whole.splitlines(True) if "/spectre_v" not in line))
    (tmp_path / "back.txt").write_text(off.replace("mitigations=off", "mitigations=off nosmt"))
    done = service.cli("import", str(tmp_path), "--layout", "{machine}.txt", "--label", "odd")
    assert "no report on spectre_v1 and spectre_v2" in done.stdout + done.stderr
    reasons = {each["names"]: each["reason"] for each in total(service, label="odd")["unknown_groups"]}
    assert reasons["cut"].startswith("The state is cut")
    assert reasons["back"].startswith("No twin")


def test_a_cost_of_only_some_mitigations_says_so(service, twins, family):
    lab = twins()(use="users")
    lab.measure(settings=("default", "no-pti"))
    found = total(service, label=lab.kernel)
    assert "some_mitigations" in codes(found["answer"])
    assert ends(found["measured"]["can_win_back"]) == (0, 0)
    assert "some_mitigations" not in codes(total(service, label="lab")["answer"])


def test_the_command_and_the_page_give_the_same_answer(service, family):
    found = total(service, core_price=12.5)
    assert json.loads(service.cli("fleet-cost", "--core-price", "12.5", "--json").stdout) == found
    assert service.cli("fleet-cost", "--core-price", "12.5").stdout.startswith(found["answer"]["headline"])
    assert service.api.get("/views/fleet-cost", params={"price": "12.5"}).json()["answer"] == found["answer"]
    assert "no currency" in service.cli("fleet-cost", "--core-price", "$5").stderr
