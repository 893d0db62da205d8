import numpy as np
from sqlalchemy import event

from advised import bare_project, issue
from shoalcast.advice.archive.runs import read_probability
from shoalcast.advice.archive.tables import run_tiles
from shoalcast.db.rasters import read_cells


def test_cells_are_read_across_tiles_and_180_and_no_other_tile_is(tmp_path, database_url):
    project = bare_project(tmp_path, database_url, bbox=(110, 39, -170, 42))
    run, queries = issue(project, peak=(3, 139)), []
    chosen = np.arange(run.grid.size).reshape(run.grid.shape)[2:5, 138:143].ravel()
    with project.db.read() as connection:
        expected = read_probability(connection, run, [1]).ravel()[chosen]
        event.listen(connection, "before_execute", lambda *arguments: queries.append(arguments))
        found = read_cells(connection, run_tiles.c.run_id, [run.id, 99], run.grid, chosen, run_tiles.c.lead == 1)
    np.testing.assert_array_equal(found[0, 0], expected)
    assert np.isnan(found[1]).all()
    assert len(queries) == 2
