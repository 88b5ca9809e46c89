"""The worker's task that keeps the inventory quick, and raises an alert when machines begin to violate their use."""

from mitigauge.store.database import transaction


def review_inventory() -> None:
    from mitigauge.insight.inventory import reviews  # keeps the CPU tables out of the scheduler's process

    with transaction() as db:
        reviews.fill_in_profiles(db)
    with transaction() as db:
        reviews.review_changed_machines(db)
