"""What a token may read."""

from typing import Any

from shoalcast.web.guards import Holder, data_router

router = data_router("fisheries", "")


@router.get("/me")
def me(holder: Holder) -> dict[str, Any]:
    return {"name": holder.name, "role": holder.role}
