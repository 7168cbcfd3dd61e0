"""Extraction and folds on a Dask cluster, whose workers share the clips and the cache."""

from contextvars import ContextVar

_current = ContextVar("cluster", default=None)


def current_cluster():
    return _current.get()
