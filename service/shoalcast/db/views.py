"""What PostGIS has beyond the tables: views for plain SQL and QGIS. They hold no data, so each upgrade redoes them."""

from sqlalchemy import Connection

from shoalcast.db.tables import whole_schema

_IN_USE = "(SELECT DISTINCT ON (region, variable) id, region, variable FROM series ORDER BY region, variable, id DESC)"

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
}


def drop_views(connection: Connection) -> None:
    for name in reversed(VIEWS):
        connection.exec_driver_sql(f"DROP VIEW IF EXISTS {name}")


def create_views(connection: Connection) -> None:
    for name, query in VIEWS.items():
        connection.exec_driver_sql(f"CREATE VIEW {name} AS {query}")
    for table in whole_schema().tables.values():
        for column in {"rast", "arrays"}.intersection(table.c.keys()):
            # Floats barely compress, and trying is most of the time that a write takes.
            connection.exec_driver_sql(f"ALTER TABLE {table.name} ALTER {column} SET STORAGE EXTERNAL")
