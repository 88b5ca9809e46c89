"""A request that is not valid is refused in the words and units of its field."""

import pytest


@pytest.mark.parametrize(
    ("fields", "detail"),
    [
        ({"until": 0.6}, "The precision must be at most 50%, not 60%."),
        ({"time_seconds": 0}, "The time to spend must be at least 1 second, not 0 seconds."),
        ({"budget_seconds": 400 * 86400}, "The time budget must be at most 366 days, not 400 days."),
        ({"rounds": 1000}, "The number of rounds must be at most 200, not 1,000."),
        ({"rounds": 1.5}, "The number of rounds must be a whole number."),
        ({"name": " "}, "The name must not be empty."),
        ({"name": "n" * 201}, "The name must have at most 200 characters."),
        ({"labels": ["a", ""]}, "Entry 2 of the labels must not be empty."),
        ({"workloads": [{}]}, "workloads.0.name must be given."),
        ({"round": 1}, "round is not a known field."),
    ],
)
def test_a_field_of_a_run(api, fields, detail):
    reply = api.post("/runs/estimate", json=fields)
    assert (reply.status_code, reply.json()) == (422, {"detail": detail})


def test_other_requests(api):
    broken = api.post("/runs", content="{", headers={"Content-Type": "application/json"})
    replies = [
        broken,
        api.post("/runs", json={"time_seconds": 60, "rounds": 2}),
        api.post("/schedules", json={"name": "a", "run": {"until": 0}}),
        api.post("/enrolment-tokens", json={"url": "here"}),
        api.get("/runs", params={"until": "May"}),
        api.get("/runs/abc"),
    ]
    assert [(each.status_code, each.json()["detail"].split(", so")[0]) for each in replies] == [
        (422, "The request must be valid JSON."),
        (422, "A time to spend decides the rounds"),
        (422, "The precision must be at least 0.1%, not 0%."),
        (422, "The address must be a web address, such as https://example.org."),
        (422, "The last day must be a date, such as 2025-01-31."),
        (404, "There is no run abc."),
    ]


def test_a_workloads_number_may_group_thousands_but_must_be_clear(api, agent):
    def asked(transactions):
        return agent.request(workloads=[{"name": "pgbench", "params": {"transactions": transactions}}])

    again = api.post("/runs", json=asked("1,000")).raise_for_status().json()["again"]
    assert again["workloads"][0]["params"]["transactions"] == 1000
    for typed, cause in [("1,5", "comma"), ("0,500", "comma"), ("10.000", "point")]:
        assert f"The {cause} in {typed} is unclear" in api.post("/runs", json=asked(typed)).json()["detail"]
