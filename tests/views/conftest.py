import pytest

from tests.support.in_process import InProcessService


@pytest.fixture(scope="module")
def own_service(stores):
    with InProcessService(stores, {"MITIGAUGE_TICK_SECONDS": "1"}) as service:
        yield service
    assert "Traceback" not in service.output, service.output
