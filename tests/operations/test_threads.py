from concurrent.futures import ThreadPoolExecutor

import numpy as np

from cases import TODAY, after, write_fields
from shoalcast.advice.formats.netcdf import add_layer, netcdf_of
from shoalcast.core.grid import Grid
from shoalcast.core.variables import variable_named
from shoalcast.ocean.sources.base import Request
from shoalcast.ocean.sources.files import FileSource


def test_netcdf_can_be_read_while_another_thread_writes_it(tmp_path):
    grid = Grid(0, 0, 0.25, 40, 48)
    write_fields(tmp_path / "sst.nc", grid, [after(-day) for day in range(30)], np.ones((30, *grid.shape)))

    def read():
        batches = FileSource(tmp_path, "sst.nc").fetch(Request(variable_named("sst"), grid, TODAY))
        return sum(len(batch.fields) for batch in batches)

    def write():
        return netcdf_of(grid, {}, lambda file: add_layer(file, "p", "p", np.ones(grid.shape)))

    with ThreadPoolExecutor(3) as pool:
        pairs = [(pool.submit(read), pool.submit(write)) for _ in range(60)]
    assert {(days.result(), bool(file.result())) for days, file in pairs} == {(30, True)}
