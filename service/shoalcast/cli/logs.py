"""Logs of the long-running commands: one JSON object a line, on standard error."""

import json
import logging
import os
import re
from datetime import UTC, datetime

_STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime", "color_message"}
_SECRET_VARIABLE = re.compile(r"(SHOALCAST|COPERNICUSMARINE)_.*(USERNAME|PASSWORD|SECRET|TOKEN|URL)")
_SHORTEST_SECRET = 4


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="seconds"),
            "level": record.levelname.lower(),
            "message": _without_secrets(record.getMessage().strip()),
            **{key: value for key, value in vars(record).items() if key not in _STANDARD},
        }
        if record.exc_info:
            entry["traceback"] = _without_secrets(self.formatException(record.exc_info))
        return json.dumps(entry, default=str)


def _without_secrets(text: str) -> str:
    for name, value in os.environ.items():
        if _SECRET_VARIABLE.fullmatch(name) and len(value) >= _SHORTEST_SECRET:
            text = text.replace(value, "***")
    return text


def start_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines())
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.getLogger("shoalcast").setLevel(logging.INFO)
    # It warns each time that a long fetch outlasts the polling interval, which is expected.
    logging.getLogger("apscheduler.scheduler").setLevel(logging.ERROR)
    # These quote parts of alert addresses. A failed alert is logged by its sender, without them.
    for name in ("apprise", "urllib3"):
        logging.getLogger(name).propagate = False
