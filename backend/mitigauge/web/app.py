"""Builds the HTTP application from every feature's routes, the middleware and the handlers of faults."""

import gc
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import APIRouter, FastAPI
from starlette.middleware.gzip import GZipMiddleware

from mitigauge import __version__
from mitigauge.store.database import now
from mitigauge.store.revisions import guard_against_newer_database
from mitigauge.web.faults import HANDLERS, Fault
from mitigauge.web.idle_polls import with_idle_polls_answered
from mitigauge.web.limits.bodies import with_body_limits
from mitigauge.web.limits.rate import with_rate_limit
from mitigauge.web.monitoring.requests import with_request_log
from mitigauge.web.routes import (
    accounts,
    administration,
    advice,
    agents,
    alerts,
    aliases,
    charts,
    dashboard,
    deletion,
    exports,
    fleet_cost,
    health,
    history,
    imports,
    inventory,
    kits,
    machines,
    monitoring,
    observations,
    results,
    runs,
    schedules,
    settings,
    sharing,
    suites,
    tokens,
    views,
)
from mitigauge.web.security_headers import with_security_headers

PREFIX = "/api/v1"
_FEATURES = (
    health,
    monitoring,
    accounts,
    tokens,
    administration,
    machines,
    agents,
    observations,
    settings,
    suites,
    runs,
    schedules,
    alerts,
    results,
    advice,
    fleet_cost,
    history,
    aliases,
    inventory,
    imports,
    deletion,
    exports,
    charts,
    views,
    sharing,
    kits,
)


@asynccontextmanager
async def _lifespan(_: FastAPI) -> AsyncIterator[None]:
    guard_against_newer_database()
    yield


def create_app() -> FastAPI:
    app = FastAPI(
        title="mitigauge",
        version=__version__,
        openapi_url=f"{PREFIX}/openapi.json",
        # FastAPI's own pages load their scripts from another site.
        docs_url=None,
        redoc_url=None,
        lifespan=_lifespan,
        exception_handlers=HANDLERS,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.started_at = now()
    api = APIRouter(prefix=PREFIX, responses={"4XX": {"model": Fault}})
    for feature in _FEATURES:
        api.include_router(feature.router)
    app.include_router(api)
    app.include_router(health.router, include_in_schema=False)
    app.include_router(dashboard.router)  # last: it takes every other address
    app.add_middleware(GZipMiddleware, compresslevel=3)
    app.add_middleware(with_body_limits)
    app.add_middleware(with_idle_polls_answered)
    app.add_middleware(with_rate_limit)
    app.add_middleware(with_security_headers)
    app.add_middleware(with_request_log)
    # Otherwise the garbage collector would walk all imported objects, several times in one large request.
    gc.freeze()
    gc.set_threshold(50_000)
    # After each query, a thread waits this long for any thread that is computing. With Python's default of 5 ms,
    # planning a large run would stall all agents.
    sys.setswitchinterval(0.001)
    return app
