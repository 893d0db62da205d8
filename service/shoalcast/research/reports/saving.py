"""Saving a report: its page, figures, tables and metrics."""

import json
from pathlib import Path

from shoalcast.core.saving import save
from shoalcast.core.spreadsheet import csv_bytes
from shoalcast.research.reports.page import Report, json_of


def save_report(folder: Path, report: Report, metrics: object) -> None:
    for name, columns in report.tables.items():
        save(folder / "tables" / f"{name}.csv", csv_bytes(columns, simulated=report.simulated and bool(columns)))
    save(folder / "metrics.json", json.dumps(json_of(metrics), indent=2, allow_nan=False).encode())
    for name, png in report.figures.items():
        save(folder / "figures" / f"{name}.png", png)
    save(folder / "report.html", report.html.encode())
