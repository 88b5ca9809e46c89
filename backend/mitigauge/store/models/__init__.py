"""Every table, in one module for each feature. Importing any of them makes all of them known to SQLAlchemy."""

from mitigauge.store.database import Base
from mitigauge.store.models import (
    accounts,
    alerts,
    history,
    imports,
    machines,
    rates,
    results,
    runs,
    schedules,
    settings,
    sharing,
    suites,
)

__all__ = [
    "Base",
    "accounts",
    "alerts",
    "history",
    "imports",
    "machines",
    "rates",
    "results",
    "runs",
    "schedules",
    "settings",
    "sharing",
    "suites",
]
