"""How large a logbook or an occurrence table may be."""

from shoalcast.core.errors import ShoalcastError

MAX_BYTES = 100_000_000
MAX_UNPACKED_BYTES = 400_000_000
MAX_ROWS = 1_000_000
MAX_COLUMNS = 16_384
MAX_CELLS = 20_000_000
MAX_TABLES = 20_000
HEADER_WITHIN = 200


def check_limit(amount: int, limit: int, things: str) -> None:
    if amount > limit:
        raise ShoalcastError(f"The file has more than {limit:,} {things}, which is the limit. Split it into parts.")
