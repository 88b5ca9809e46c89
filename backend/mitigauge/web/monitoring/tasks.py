"""Holds the worker's task for metrics. If its message is lost, the next scrape sends another."""


def renew_cost_metrics() -> None:
    from mitigauge.web.monitoring import cost_metrics  # keeps numpy out of the scheduler's process

    cost_metrics.renew_cost_metrics()
