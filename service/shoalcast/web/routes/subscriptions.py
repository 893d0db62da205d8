"""A token's own subscriptions. Destinations are chosen by name: no address is taken or shown."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import BaseModel, Field

from shoalcast.alerts import subscribing as subscriptions
from shoalcast.alerts.announcing import allowed_destinations
from shoalcast.alerts.subscriptions import Interest
from shoalcast.web.guards import Fishery, Holder, Now, Served, data_router
from shoalcast.web.questions import Question

router = data_router("subscriptions")
Text = Annotated[str, Field(max_length=200)]


class Terms(Question):
    destination: Text
    probability: float = Field(0.5, description="Only grounds with at least this chance.")
    area: tuple[float, float, float, float] | None = Field(None, description="West, south, east and north.")
    lat: float | None = None
    lon: float | None = None
    range_nm: float | None = Field(None, description="One way, from the port or position.")
    changes: bool = Field(True, description="Whether to tell of new, moved and faded grounds.")
    bulletin_hour: int | None = Field(None, description="The local hour of the daily bulletin, if one is wanted.")
    timezone: Text | None = Field(None, description="For that hour. The fishery's if left out.")


class NewSubscription(Terms):
    port: Text | None = None


class Subscription(Terms):
    id: int
    fishery: str
    author: str
    created_at: datetime


class Subscriptions(BaseModel):
    subscriptions: list[Subscription]
    destinations: list[str] = Field(description="Those that this token may subscribe to this fishery.")


@router.get("/subscriptions", response_model=Subscriptions)
def list_subscriptions(project: Served, fishery: Fishery, holder: Holder) -> Any:
    """Those made with this token."""
    own = subscriptions.list_subscriptions(project, fishery, holder.id)
    return {"subscriptions": own, "destinations": allowed_destinations(project, fishery, holder)}


@router.post("/subscriptions", response_model=Subscription, status_code=201)
def subscribe(project: Served, fishery: Fishery, holder: Holder, now: Now, terms: NewSubscription) -> Any:
    """It lasts until it is deleted or the token is revoked."""
    interest = Interest(**terms.model_dump(exclude={"destination", "port"}))
    return subscriptions.subscribe(
        project, fishery, terms.destination, interest, f"token {holder.name}", now, port=terms.port, token=holder
    )


@router.delete("/subscriptions/{number}", response_model=Subscription)
def unsubscribe(project: Served, fishery: Fishery, holder: Holder, now: Now, number: int) -> Any:
    """Its unsent alerts are dropped."""
    return subscriptions.unsubscribe(project, number, now, fishery, holder.id)
