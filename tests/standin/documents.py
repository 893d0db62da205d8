"""The catalogue's STAC documents and the stores' Zarr metadata."""

from dataclasses import dataclass

import numpy as np

from standin.products import FLAT, LEVELS, UNITS

STORE_HOST = "store.invalid"
"""The client drops a store's port, so stores are reached through the proxy, by a name that cannot exist."""
_DAY_MS = 86_400_000
_CHUNKS = {"timeChunked": (1, 1, 64, 128), "geoChunked": (128, 1, 16, 16), "static": (1, 1, 32, 32)}
_STAC = {"stac_version": "1.0.0", "description": "Simulated", "license": "proprietary"}


@dataclass(frozen=True)
class Cube:
    """A dataset's axes. `days` is None for a static one."""

    days: np.ndarray | None
    lats: np.ndarray
    lons: np.ndarray
    noon: bool
    hours: np.ndarray | int = 0
    """Of each field, into its day."""

    @property
    def axes(self):
        axes = {"elevation": -LEVELS[::-1], "latitude": self.lats, "longitude": self.lons}
        axes = {axis: points.astype("<f4") for axis, points in axes.items()}
        if self.days is None:
            return axes
        return {"time": self.days * _DAY_MS + (self.hours + 12 * self.noon) * _DAY_MS // 24} | axes

    def dimensions(self, name):
        return [axis for axis in self.axes if axis != "elevation" or name not in FLAT]


def chunk_lengths(layout):
    return dict(zip(("time", "elevation", "latitude", "longitude"), _CHUNKS[layout], strict=True))


def configuration(address):
    return {
        "clientVersions": dict.fromkeys(("mds", "mds/serverlessArco", "mds/serverlessArco/meta"), ">=1.2.2"),
        "catalogues": [
            {"stac": f"{address}/stac/root.json", "stacRoot": f"{address}/stac", "idMapping": f"{address}/ids.json"}
        ],
    }


def root(datasets):
    links = [{"rel": "child", "href": f"{name}/product.stac.json"} for name in {d.product for d in datasets}]
    return _STAC | {"type": "Catalog", "id": "stand-in", "links": links}


def product(datasets):
    return _STAC | {
        "type": "Collection",
        "id": datasets[0].product,
        "sci:doi": datasets[0].doi,
        "extent": {"spatial": {"bbox": [[-180, -90, 180, 90]]}, "temporal": {"interval": [[None, None]]}},
        "links": [{"rel": "item", "href": f"{dataset.folder}/dataset.stac.json"} for dataset in datasets],
    }


def layouts(dataset):
    return ("static",) if dataset.role == "static" else ("geoChunked", "timeChunked")


def item(dataset, cubes, *, updated, updating_from, units):
    cube = next(iter(cubes.values()))
    dates = {"admp_retired_date": dataset.retires, "admp_updating_start_date": updating_from}
    properties = {key: f"{day}T00:00:00Z" for key, day in dates.items() if day} | {
        "datetime": "2000-01-01T00:00:00Z",
        "admp_updated_data": updated,
        "cube:dimensions": {
            "time": {"type": "temporal"},
            "elevation": {"axis": "z"},
            "latitude": {"axis": "y"},
            "longitude": {"axis": "x"},
        },
        "cube:variables": {
            name: {"id": name, "dimensions": cube.dimensions(name), "standardName": None, "unit": (UNITS | units)[name]}
            for name in dataset.names
        },
    }
    assets = {layout: _asset(dataset, cubes[layout], layout) for layout in cubes}
    feature = {"stac_version": "1.0.0", "type": "Feature", "id": dataset.folder, "geometry": None, "links": []}
    return feature | {"properties": properties, "assets": assets}


def _asset(dataset, cube, layout):
    def coordinates(axis, points):
        if axis == "elevation" or (axis == "time" and dataset.monthly):
            return {"values": points.tolist()}
        step = _DAY_MS * dataset.hours // 24 if axis == "time" else (points[1] - points[0]).item()
        return {"min": points[0].item(), "max": points[-1].item(), "step": step}

    lengths = chunk_lengths(layout)
    return {
        "href": f"http://{STORE_HOST}/arco/{dataset.folder}/{layout}.zarr",
        "type": "application/vnd+zarr",
        "viewDims": {
            axis: {"chunkLen": dict.fromkeys(dataset.names, lengths[axis]), "coords": coordinates(axis, points)}
            for axis, points in cube.axes.items()
        },
    }


def zarr_metadata(dataset, cube, layout):
    metadata, axes, lengths = {".zgroup": {"zarr_format": 2}, ".zattrs": {}}, cube.axes, chunk_lengths(layout)

    def add(name, dimensions, chunks, dtype, fill, **attributes):
        plain = {"zarr_format": 2, "compressor": None, "filters": None, "order": "C"}
        shape = [axes[axis].size for axis in dimensions]
        metadata[f"{name}/.zarray"] = plain | {"shape": shape, "chunks": chunks, "dtype": dtype, "fill_value": fill}
        metadata[f"{name}/.zattrs"] = {"_ARRAY_DIMENSIONS": dimensions, **attributes}

    for axis, points in axes.items():
        units = {"units": "milliseconds since 1970-01-01"} if axis == "time" else {}
        add(axis, [axis], [points.size], points.dtype.str, None, **units)
    for name in dataset.names:
        dimensions = cube.dimensions(name)
        add(name, dimensions, [lengths[axis] for axis in dimensions], "<f4", "NaN", units=UNITS[name])
    return {"zarr_consolidated_format": 1, "metadata": metadata}
