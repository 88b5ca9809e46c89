"""Routes for the kit of benchmark tools. Any valid token may fetch it, as with the agent itself."""

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse, JSONResponse

from mitigauge.control.kits.lock import read_lock
from mitigauge.control.kits.service import request_kit
from mitigauge.web.dependencies import Credential
from mitigauge.web.faults import Fault
from mitigauge_core.host.kit_format import KitOffer

router = APIRouter(tags=["agents"])


@router.get("/agent/kits/{platform}")
def describe_kit(platform: str, _: Credential) -> KitOffer:
    """Describes the kit that is pinned for a platform, without assembling it."""
    return read_lock(platform).kit


@router.get(
    "/agent/kits/{platform}/archive", response_class=Response, responses={202: {"model": Fault}, 502: {"model": Fault}}
)
def download_kit(platform: str, _: Credential) -> Response:
    """Returns the kit's archive. It answers 202 while the kit is being assembled, and 502 if that has failed."""
    cached, ready = request_kit(platform)
    if not ready:
        return JSONResponse(
            {"detail": f"The service is assembling the kit: {cached.progress()}"}, 202, {"Retry-After": "1"}
        )
    name = f"mitigauge-kit-{platform}-{cached.archive.name}"
    # Content-Encoding makes the gzip middleware skip the archive, on which it would spend many seconds.
    return FileResponse(
        cached.archive, headers={"Content-Encoding": "identity"}, media_type="application/x-tar", filename=name
    )
