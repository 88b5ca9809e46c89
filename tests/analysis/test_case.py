"""What makes two records be of the same case."""

from dataclasses import asdict, replace

import pytest

from mitigauge.stats.case import Case
from tests.analysis.synthetic import trial

CASE = Case("db1", "pgbench", {"clients": 1, "mode": "ro"}, "latency", "ms", "lower")


def test_neither_the_order_of_parameters_nor_the_unit_makes_another_case():
    assert replace(CASE, params={"mode": "ro", "clients": 1}, unit="s").case_key == CASE.case_key


@pytest.mark.parametrize(
    "change", [{"machine": "db2"}, {"workload": "tpch"}, {"metric": "tps"}, {"params": {"clients": True, "mode": "ro"}}]
)
def test_machine_workload_parameters_and_metric_each_make_another_case(change):
    assert replace(CASE, **change).case_key != CASE.case_key


def test_a_record_hands_on_its_whole_case_and_nothing_else():
    assert trial("off", [1.0], **asdict(CASE)).case_fields() == asdict(CASE)
