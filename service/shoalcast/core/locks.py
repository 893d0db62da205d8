"""Locks for libraries that several rooms use and that are not thread-safe."""

from threading import RLock

NETCDF = RLock()
