"""Tables of fixes in, tables out: on all cores of one machine, or on a Dask cluster.

Each function takes a pandas or Dask DataFrame, or a path, a glob or a URL of Parquet or CSV, with a
row for each fix, in any order. `by` names the columns that tell tracks apart, and they come back in
every result. Pandas or a path gives GeoPandas, and Dask gives Dask, lazily. A track that cannot be
used goes to the result's `failures`, with its cause. See `Options` for what all of them take.

Polars, Arrow and DuckDB's queries will do too. Points in any reference system may stand for a
longitude and a latitude. A named index counts as a column, and so does a folder such as
`day=2024-05-01/`. `by=[]` says that the table is one track. A result's own column gets an
underscore, as in `name_`, where one of `by` has its name.
"""

from typing import Any

import lazy_loader

from trodden.domain.extras import extra

_attribute, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    with extra("tables"):
        return _attribute(name)
