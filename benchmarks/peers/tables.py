"""A row per cell: by COPY in PostgreSQL, and by executemany in SQLite."""

import io
import sqlite3
from pathlib import Path

import pandas as pd
import psycopg2
import pyarrow
import pyarrow.csv
import xarray as xr


class Tables:
    """With no indexes, which would slow the writing."""

    def __init__(self, folder: Path, url: str | None) -> None:
        self._is_postgres = bool(url)
        self._connection = psycopg2.connect(url) if url else sqlite3.connect(folder / "peer.db")
        if not url:
            self._connection.execute("PRAGMA journal_mode = WAL")

    def append(self, name: str, layers: xr.Dataset) -> None:
        rows = layers.to_dataframe(["time", "lat", "lon"]).dropna(how="all").reset_index()
        rows["time"] = rows["time"].to_numpy("datetime64[D]").astype(int)
        cursor = self._connection.cursor()
        cursor.execute(f"CREATE TABLE IF NOT EXISTS peer_{name} ({', '.join(f'{column} real' for column in rows)})")
        if self._is_postgres:
            cursor.copy_expert(f"COPY peer_{name} FROM STDIN (FORMAT csv, HEADER)", _csv(rows), size=2**20)
        else:
            columns = (rows[column].tolist() for column in rows)
            marks = ", ".join("?" * rows.shape[1])
            cursor.executemany(f"INSERT INTO peer_{name} VALUES ({marks})", zip(*columns, strict=True))

    def commit(self) -> None:
        self._connection.commit()


def _csv(rows: pd.DataFrame) -> io.BytesIO:
    """Arrow formats numbers several times faster than pandas."""
    pyarrow.csv.write_csv(pyarrow.Table.from_pandas(rows, preserve_index=False), text := io.BytesIO())
    text.seek(0)
    return text
