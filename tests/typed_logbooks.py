"""Small logbooks as text and workbooks, and what is read from them."""

import io
from datetime import date

import openpyxl

from shoalcast.core.times import to_date
from shoalcast.logbooks.readers.logbook import read_logbook
from shoalcast.logbooks.readers.options import ImportOptions

HEADER = ["date", "lat", "lon", "catch"]
HAUL = ("2021-09-13", 41.5, -70.25, 1250.5)


def read(content, *, day_starts=0, grid=None, **options):
    content = content.encode() if isinstance(content, str) else content
    return read_logbook(content, ImportOptions(**options), today=date(2024, 6, 1), day_starts=day_starts, grid=grid)


def rows(book):
    hauls = book.hauls
    return list(zip((str(to_date(day)) for day in hauls.day), hauls.lat, hauls.lon, hauls.catch, strict=True))


def days(book):
    return [row[0] for row in rows(book)]


def dated(*cells, header="date"):
    return f"{header};lat;lon;catch\n" + "".join(f"{cell};41;150;1\n" for cell in cells)


def weighed(*cells, header="catch", lat="41"):
    return f"date;lat;lon;{header}\n" + "".join(f"2021-09-13;{lat};150;{cell}\n" for cell in cells)


def workbook(edit=lambda book: None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, content in sheets.items():
        sheet = book.create_sheet(name)
        for row in content:
            sheet.append(row)
    edit(book)
    book.save(saved := io.BytesIO())
    return saved.getvalue()
