"""Registers the Celery tasks, and the one tick that the scheduler sends. `celery --app` loads this module."""

from celery import signals

from mitigauge.base.config import config
from mitigauge.base.scratch import remove_leftovers
from mitigauge.control.observations import tasks as observation_tasks
from mitigauge.control.runs import tasks as run_tasks
from mitigauge.control.schedules import tasks as schedule_tasks
from mitigauge.ingest.imports import tasks as import_tasks
from mitigauge.insight.history import tasks as history_tasks
from mitigauge.insight.imports.tasks import work_on_import
from mitigauge.insight.inventory.tasks import review_inventory
from mitigauge.present.alerts import tasks as alert_tasks
from mitigauge.present.views import tasks as view_tasks
from mitigauge.store.deletion import tasks as deletion_tasks
from mitigauge.store.queue import (
    ANALYSE_RUN,
    DELIVER,
    MAKE_VIEWS_AHEAD,
    RENEW_COST_METRICS,
    RENEW_VIEW,
    WORK_ON_IMPORT,
    celery_app,
)
from mitigauge.store.revisions import guard_against_newer_database
from mitigauge.web.accounts import tasks as account_tasks
from mitigauge.web.monitoring import tasks as monitoring_tasks
from mitigauge.web.monitoring.pulse import note_tick

app = celery_app()

DUE_WORK = (
    remove_leftovers,
    run_tasks.expire_leases,
    observation_tasks.expire_observations,
    alert_tasks.queue_due_deliveries,
    schedule_tasks.fire_due_schedules,
    import_tasks.sweep_imports,
    account_tasks.forget_old_failures,
    review_inventory,
    history_tasks.catch_up,
    deletion_tasks.purge_deleted_runs,
    view_tasks.order_missing_views,
)


def tick() -> None:
    """Does all the work that has fallen due."""
    for do_work in DUE_WORK:
        do_work()
    note_tick()


for starting in (signals.worker_init, signals.beat_init):
    starting.connect(lambda **_: guard_against_newer_database(), weak=False)
app.task(tick, name="tick")
app.task(history_tasks.analyse_run, name=ANALYSE_RUN)
app.task(alert_tasks.deliver, name=DELIVER)
app.task(work_on_import, name=WORK_ON_IMPORT)
app.task(view_tasks.renew_view, name=RENEW_VIEW)
app.task(view_tasks.make_views_ahead, name=MAKE_VIEWS_AHEAD)
app.task(monitoring_tasks.renew_cost_metrics, name=RENEW_COST_METRICS)
app.conf.beat_schedule = {
    "tick": {"task": "tick", "schedule": config().tick_seconds, "options": {"expires": 6 * config().tick_seconds}}
}
