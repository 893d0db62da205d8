"""A token's own subscriptions. Destinations are chosen by name: no address is taken or shown."""

from typing import Annotated

from pydantic import ConfigDict, Field

from shoalcast.alerts import subscribing
from shoalcast.alerts.announcing import allowed_destinations
from shoalcast.alerts.subscribing import OwnSubscriptions
from shoalcast.alerts.subscriptions import Interest, Subscription
from shoalcast.web.guards import Fishery, Holder, Now, Served, data_router
from shoalcast.web.questions import Question

router = data_router("subscriptions")
Text = Annotated[str, Field(max_length=200)]


class NewSubscription(Question, Interest):
    # FastAPI warns of a body whose schema is built late.
    model_config = ConfigDict(defer_build=False)

    destination: Text
    port: Text | None = None
    timezone: Text | None = Field(None, description=Interest.model_fields["timezone"].description)


@router.get("/subscriptions")
def list_subscriptions(project: Served, fishery: Fishery, holder: Holder) -> OwnSubscriptions:
    """Those made with this token."""
    own = subscribing.list_subscriptions(project, fishery, holder.id)
    return OwnSubscriptions(subscriptions=own, destinations=allowed_destinations(project.settings, fishery, holder))


@router.post("/subscriptions", status_code=201)
def subscribe(project: Served, fishery: Fishery, holder: Holder, now: Now, terms: NewSubscription) -> Subscription:
    """It lasts until it is deleted or the token is revoked."""
    interest = Interest(**vars(terms))
    return subscribing.subscribe(
        project, fishery, terms.destination, interest, f"token {holder.name}", now, port=terms.port, token=holder
    )


@router.delete("/subscriptions/{number}")
def unsubscribe(project: Served, fishery: Fishery, holder: Holder, now: Now, number: int) -> Subscription:
    """Its unsent alerts are dropped."""
    return subscribing.unsubscribe(project, number, now, fishery, holder.id)
