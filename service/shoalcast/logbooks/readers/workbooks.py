"""The cells of an XLSX, XLS or ODS workbook.

The reader allocates the whole rectangle around a sheet's values, up to 6 GB, and ends its process if it cannot. So it
runs in a process of its own, with little memory: one stray cell must not take the daemon down.
"""

import io
import pickle
import re
import resource
import signal
import subprocess
import sys
import zipfile
from contextlib import suppress
from datetime import date
from typing import Any

from python_calamine import CalamineSheet, CalamineWorkbook, MergedCellsNotSupported

from shoalcast.core.errors import ShoalcastError
from shoalcast.logbooks.readers.limits import MAX_CELLS, MAX_ROWS, MAX_UNPACKED_BYTES, check_limit

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_CAPS = {resource.RLIMIT_AS: 1_500_000_000, resource.RLIMIT_CPU: 120, resource.RLIMIT_CORE: 0}
_AMOUNT = re.compile(r"(?!\s*\d+\. ?\d\d?\. ?\d)[\d\s.,'’]+[^\W\d]*\.?\s*")
"""A number, perhaps with a unit, and not a date with dots."""
_TOO_LARGE = (
    f"The workbook is too large: the limit is {MAX_CELLS:,} cells, counted from A1 to each sheet's last value. "
    "Delete stray cells far from the table (Ctrl+End finds them), or split the file."
)
_UNREADABLE = (
    "The file cannot be opened as a workbook. It may be damaged, have a password, be an archive of other files, or "
    "have a stray cell far past the limit. Save the table alone as XLSX or CSV."
)


def read_workbook(content: bytes) -> dict[str, list[list[Any]]]:
    """Each sheet's rows, from A1."""
    child = subprocess.run([sys.executable, "-P", "-m", __name__], input=content, capture_output=True, check=False)
    if child.returncode == 0:
        return pickle.loads(child.stdout)
    complaint = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    if -child.returncode in (signal.SIGABRT, signal.SIGKILL):
        raise ShoalcastError(_TOO_LARGE)
    raise ShoalcastError(complaint or _UNREADABLE)


def _sheets(content: bytes) -> dict[str, list[list[Any]]]:
    if content.startswith(b"PK"):
        parts = zipfile.ZipFile(io.BytesIO(content)).infolist()
        check_limit(sum(part.file_size for part in parts), MAX_UNPACKED_BYTES, "bytes when unpacked")
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    sheets, rows, cells = {}, 0, 0
    for name in book.sheet_names:
        try:
            sheet = book.get_sheet_by_name(name, load_merged_cells=True)
            merged = sheet.merged_cell_ranges
        except MergedCellsNotSupported:
            sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), []
        height, width = (last + 1 for last in sheet.end or (-1, -1))
        rows, cells = rows + height, cells + height * width
        if cells > MAX_CELLS:
            raise ShoalcastError(_TOO_LARGE)
        check_limit(rows, MAX_ROWS, "rows")
        sheets[name] = _unmerged(sheet, merged)
    return sheets


def _unmerged(sheet: CalamineSheet, merged: list[tuple[tuple[int, int], tuple[int, int]]]) -> list[list[Any]]:
    """A date or a name merged down several rows holds for each. An amount does not: it would be counted again."""
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in merged:
        if top < len(rows) and left < len(rows[top]) and _is_label(rows[top][left]):
            for below in range(top + 1, min(bottom + 1, len(rows))):
                if rows[below][left] != "":
                    break
                rows[below][left] = rows[top][left]
    return rows


def _is_label(cell: object) -> bool:
    return isinstance(cell, date) or (isinstance(cell, str) and cell != "" and not _AMOUNT.fullmatch(cell))


def _main() -> None:
    for kind, cap in _CAPS.items():
        with suppress(ValueError):  # A lower cap is already in force.
            resource.setrlimit(kind, (cap, cap))
    try:
        pickle.dump(_sheets(sys.stdin.buffer.read()), sys.stdout.buffer)
    except ShoalcastError as error:
        sys.exit(str(error))
    except BaseException as error:  # A panic in the reader is not an Exception.
        sys.exit(_TOO_LARGE if isinstance(error, MemoryError) or "Cell limit" in str(error) else _UNREADABLE)


if __name__ == "__main__":
    _main()
