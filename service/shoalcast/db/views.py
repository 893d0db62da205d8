"""What PostGIS has beyond the tables: spatial indexes, and views for plain SQL and QGIS. Each upgrade redoes them."""

from sqlalchemy import Connection

from shoalcast.core.times import LEADS
from shoalcast.db.declaring import whole_schema

SPATIAL_INDEX = "_by_place"
_IN_USE = "(SELECT DISTINCT ON (region, variable) id, region, variable FROM series ORDER BY region, variable, id DESC)"
# Each day from its newest run. The UTC day before is kept, because it may still be today for the fleet.
_CURRENT = f"""
    issue_date >= (now() AT TIME ZONE 'UTC')::date - {len(LEADS)} AND valid_date >= (now() AT TIME ZONE 'UTC')::date - 1
    AND issue_date = (SELECT max(issue_date) FROM runs n WHERE n.fishery = h.fishery AND n.issue_date <= h.valid_date)
"""

VIEWS = {
    "daily_grids": f"""
        SELECT s.region, s.variable, f.period, f.day, f.origin, f.version, f.known_on, t.tile, t.rast
        FROM {_IN_USE} s JOIN fields f ON f.series_id = s.id JOIN field_tiles t ON t.field_id = f.id
        WHERE f.issued IS NULL AND NOT EXISTS (
            SELECT FROM fields n WHERE n.series_id = f.series_id AND n.day = f.day AND n.issued IS NULL AND n.id > f.id
        )""",
    "rolling_grids": f"""
        SELECT s.region, s.variable, t.day, t.tile, t.rast FROM {_IN_USE} s JOIN rolling_tiles t ON t.series_id = s.id
    """,
    "standing_runs": """
        SELECT DISTINCT ON (r.fishery, r.issue_date) r.id AS run_id, r.fishery, r.issue_date, r.revision, r.kind,
            r.published_at, (f.about ->> 'model_version')::int AS model_version, r.flags::text AS flags,
            f.about ->> 'credit' AS credit
        FROM runs r JOIN forecasts f ON f.id = r.forecast_id
        ORDER BY r.fishery, r.issue_date, array_position(ARRAY['issued', 'late', 'hindcast'], r.kind), r.revision DESC
    """,
    "layer_history": """
        SELECT r.*, t.lead, r.issue_date + t.lead AS valid_date, t.tile, t.rast
        FROM standing_runs r JOIN run_tiles t USING (run_id)""",
    "ground_history": """
        SELECT g.id, r.*, g.lead, r.issue_date + g.lead AS valid_date, g.rank, 'G' || g.number AS ground, g.lat, g.lon,
            g.area_km2, g.probability, g.usual, g.confidence, g.reasons, g.change, g.outline,
            g.kind AS ground_kind, g.expected, g.expected_low, g.expected_high,
            f.about ->> 'expected_per' AS expected_per
        FROM standing_runs r JOIN grounds g USING (run_id)
            JOIN runs own ON own.id = r.run_id JOIN forecasts f ON f.id = own.forecast_id""",
    "current_layers": f"SELECT * FROM layer_history h WHERE {_CURRENT}",
    "current_grounds": f"SELECT * FROM ground_history h WHERE {_CURRENT}",
    "rule_areas": """
        SELECT id, fishery, action AS kind, name, first_day, last_day, author, recorded_at, outline FROM rules r
        WHERE outline IS NOT NULL AND NOT EXISTS (SELECT FROM rules n WHERE n.removes_id = r.id)""",
}


def drop_views(connection: Connection) -> None:
    for name in reversed(VIEWS):
        connection.exec_driver_sql(f"DROP VIEW IF EXISTS {name}")


def create_views(connection: Connection) -> None:
    for name, query in VIEWS.items():
        connection.exec_driver_sql(f"CREATE VIEW {name} AS {query}")
    for table in whole_schema().tables.values():
        if "outline" in table.c:
            # Declared on the table, it would load PostgreSQL's dialect into every command on SQLite.
            index = f"{table.name}{SPATIAL_INDEX} ON {table.name} USING gist (outline)"
            connection.exec_driver_sql(f"CREATE INDEX IF NOT EXISTS {index}")
        for column in {"rast", "arrays"}.intersection(table.c.keys()):
            # Floats barely compress, and trying is most of the time that a write takes.
            connection.exec_driver_sql(f"ALTER TABLE {table.name} ALTER {column} SET STORAGE EXTERNAL")
