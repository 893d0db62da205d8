"""Saving a report: its page, figures, tables and metrics."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from shoalcast.products.saving import save
from shoalcast.products.tables import csv_bytes
from shoalcast.reports.page import Page


def save_report(folder: Path, page: Page, metrics: Mapping[str, Any]) -> None:
    for name, columns in page.tables.items():
        save(folder / "tables" / f"{name}.csv", csv_bytes(columns, simulated=page.simulated and bool(columns)))
    save(folder / "metrics.json", json.dumps(as_json(metrics), indent=2, allow_nan=False).encode())
    for path, content in page.files().items():
        save(folder / path, content)


def as_json(value: Any) -> Any:
    """Plain lists, dictionaries and numbers, with None for what is not finite."""
    text = json.dumps(value, default=lambda other: other.tolist() if hasattr(other, "tolist") else str(other))
    return json.loads(text, parse_constant=lambda _: None)
