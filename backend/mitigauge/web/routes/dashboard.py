"""Serves the built dashboard. Its own router decides what each address shows."""

from fastapi import APIRouter
from fastapi.responses import FileResponse

from mitigauge.base.errors import NotFound
from mitigauge.present.dashboard.files import STATIC

router = APIRouter(include_in_schema=False)


@router.get("/{address:path}")
def dashboard(address: str) -> FileResponse:
    files = {path.relative_to(STATIC).as_posix(): path for path in STATIC.rglob("*") if path.is_file()}
    if address in files:
        # Vite puts a digest of the content into the name of each asset.
        caching = "public, max-age=31536000, immutable" if address.startswith("assets/") else "no-cache"
        return FileResponse(files[address], headers={"Cache-Control": caching})
    if address.startswith(("api/", "assets/")):
        raise NotFound(f"There is nothing at /{address}.")
    if "index.html" not in files:
        raise NotFound("The dashboard is not built. Run `make install`.")
    return FileResponse(files["index.html"], headers={"Cache-Control": "no-cache"})
