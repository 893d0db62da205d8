"""Choosing among candidate ids."""

from collections.abc import Sequence

from shoalcast.ocean.sources.copernicus.client import CHILD, UnlistedError
from shoalcast.ocean.sources.copernicus.listing import Listing


def describe(candidate: str, name: str, deadline: float) -> Listing:
    listing: Listing = CHILD.call("describe", candidate, name, subject=candidate, deadline=deadline)
    return listing


def find(candidates: Sequence[str], name: str, deadline: float, *, reaching: int = 0, daily: bool = True) -> Listing:
    """The first candidate listed. A replaced id can stay listed but frozen, so one that ends early gives way."""
    reasons, frozen = [], []
    for candidate in candidates:
        try:
            listing = describe(candidate, name, deadline)
        except UnlistedError as error:
            reasons.append(str(error))
            continue
        if daily and listing.per_day != 1:
            reasons.append(f"{candidate} does not hold one field a day, so it needs `monthly = true`")
            continue
        if not listing.days or listing.days[-1] >= reaching:
            return listing
        frozen.append((listing.days[-1], listing))
    if frozen:
        return max(frozen, key=lambda pair: pair[0])[1]
    raise UnlistedError(
        f"{'; '.join(reasons)}. If that lasts, the dataset was renamed or retired: look up its id at "
        "https://data.marine.copernicus.eu and set `history_ids` or `forecast_ids` for the variable."
    )


def successor_notice(listing: Listing, edition: str) -> str:
    return f"It now comes from {listing.edition}, not {edition}."


def retirement_notices(listing: Listing) -> list[str]:
    """One, if the dataset has a date for its retirement."""
    notice = (
        f"{listing.edition} will be retired on {listing.retires}. Unless it is pinned, a new version or a built-in "
        "successor is taken up by itself; for any other new id, set `history_ids` or `forecast_ids` for the variable."
    )
    return [notice] if listing.retires else []
