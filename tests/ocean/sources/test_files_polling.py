"""Asking again sends what is new, and opens nothing else."""

import os
import pickle
import subprocess
import sys
from datetime import date, timedelta

import pandas as pd
import xarray as xr
from hypothesis import example, given
from hypothesis import strategies as st

from ocean.sources.ocean_files import GRID, TODAY, Store, june, means, ocean, save
from shoalcast.ocean.sources.base import Request
from shoalcast.ocean.sources.cf.datasets import open_dataset
from shoalcast.ocean.sources.open_files import files_kept_open


def days(fields):
    return [field.day for field in fields]


def spoil_unnoticed(path):
    """Any later attempt to open it fails."""
    before = path.stat()
    path.write_bytes(bytes(before.st_size))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_unchanged_files_are_not_opened_again(tmp_path):
    save(ocean(june(1, 3)), tmp_path / "a.nc")
    save(ocean(name="so"), tmp_path / "salinity.nc")
    store = Store(tmp_path)
    store.ingest()
    for path in tmp_path.iterdir():
        spoil_unnoticed(path)
    save(ocean(june(4, 4)), tmp_path / "b.nc")
    assert (days(store.ingest()), store.problems, store.notices) == (june(4, 4), [], [])


def test_a_poll_that_finds_nothing_new_does_not_import_xarray(tmp_path):
    save(ocean(), tmp_path / "a.nc")
    store = Store(tmp_path)
    (field,) = store.ingest()
    request = Request(store.variable, GRID, TODAY, held={field.day: (field.origin, field.version)}, memo=store.memo)
    code = "import pickle, sys; source, request = pickle.load(sys.stdin.buffer); list(source.fetch(request))"
    command = [sys.executable, "-c", f"{code}; print('xarray' in sys.modules)"]
    assert subprocess.check_output(command, input=pickle.dumps((store.source, request))).strip() == b"False"


def test_a_changed_file_is_read_once_even_where_its_values_are_the_same(tmp_path):
    save(ocean(june(1, 2), [1, 2]), tmp_path / "a.nc", modified=1000)
    store = Store(tmp_path)
    before = store.ingest()
    save(ocean(june(1, 2), [1, 9]), tmp_path / "a.nc", modified=2000)
    after = store.ingest()
    assert list(means(after).values()) == [1, 9]
    assert after[1].version != before[1].version
    assert store.ingest() == []


def test_a_day_that_the_store_refused_is_offered_again(tmp_path):
    save(ocean(june(1, 3)), tmp_path / "a.nc")
    store = Store(tmp_path)
    store.ingest()
    del store.fields[date(2024, 6, 2)]
    assert days(store.ingest()) == june(2, 2)


@given(st.lists(st.tuples(*[st.integers(1, 20)] * 3), max_size=5))
@example(requests=[(3, 9, 7), (1, 20, 20)])
def test_any_sequence_of_ranges_and_dates_sends_each_day_once(tmp_path_factory, requests):
    folder = tmp_path_factory.mktemp("ranges")
    save(ocean(june(1, 20), range(1, 21)), folder / "a.nc")
    store, seen = Store(folder), set()
    for numbers in requests:
        start, end, today = (date(2024, 6, number) for number in numbers)
        expected = {day: day.day for day in june(start.day, min(end, today).day) if day not in seen}
        assert means(store.ingest(start=start, end=end, today=today)) == expected
        seen |= expected.keys()


def test_a_forecast_is_issued_once_a_day_and_its_days_become_history(tmp_path):
    save(ocean(june(8, 12)), tmp_path / "a.nc")
    store = Store(tmp_path, has_forecast=True)
    assert [field.issued for field in store.ingest()] == [None, None, TODAY, TODAY, TODAY]
    assert store.ingest() == []
    tomorrow = TODAY + timedelta(1)
    sent = [(field.day.day, field.issued) for field in store.ingest(today=tomorrow)]
    assert sent == [(10, None), (11, tomorrow), (12, tomorrow)]
    save(ocean(june(12, 12), 20), tmp_path / "b.nc")
    assert means(store.ingest(today=tomorrow))[date(2024, 6, 12)] == 20


def test_a_feed_that_has_stopped_does_not_issue_its_old_forecast_again(tmp_path):
    save(ocean(june(8, 12)), tmp_path / "a.nc", modified=pd.Timestamp(TODAY).timestamp())
    store = Store(tmp_path, has_forecast=True)
    assert store.ingest()[-1].issued == TODAY
    assert store.ingest(today=TODAY + timedelta(2)) == []


def test_batches_are_bounded_and_an_interrupted_ingest_resumes(tmp_path):
    save(ocean(pd.date_range("2024-01-01", periods=40)), tmp_path / "a.nc")
    store = Store(tmp_path, grid=GRID.refined(100))
    first = next(batch for batch in store.batches() if batch.fields)
    assert sum(field.values.nbytes for field in first.fields) < 40e6
    assert first.progress < 1
    assert len(first.fields) + len(store.ingest()) == len(store.fields) == 40


def test_a_file_that_is_kept_open_is_opened_again_once_it_is_replaced(tmp_path):
    def write(value):
        xr.Dataset(attrs={"value": value}).to_netcdf(tmp_path / "draft.nc")
        (tmp_path / "draft.nc").replace(tmp_path / "a.nc")

    def read():
        with open_dataset(tmp_path / "a.nc") as dataset:
            return dataset

    write(1)
    with files_kept_open():
        assert read() is read()
        write(2)
        assert read().attrs["value"] == 2
    # The library refuses to write a file that is still open.
    xr.Dataset(attrs={"value": 3}).to_netcdf(tmp_path / "a.nc")
    assert read().attrs["value"] == 3
