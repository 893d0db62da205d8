"""How often a token may ask."""

import math
import time

from starlette.exceptions import HTTPException


class RateLimit:
    """A bucket for each token that holds a minute's requests and refills evenly. Used from the event loop alone."""

    def __init__(self, per_minute: int) -> None:
        self._per_minute = per_minute
        self._full_at: dict[int, float] = {}

    def spend(self, token: int) -> None:
        now = time.monotonic()
        full_at = max(self._full_at.get(token, now), now) + 60 / self._per_minute
        if (wait := math.ceil(round(full_at - now - 60, 6))) > 0:
            message = f"A token may make {self._per_minute:,} requests a minute. Try again in {wait} s."
            raise HTTPException(429, message, {"Retry-After": str(wait)})
        self._full_at[token] = full_at
