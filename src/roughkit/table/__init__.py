"""Any frame or array as one `Table`: how a cell becomes a value is decided here, once."""

from roughkit.table.encode import encode_table, learn_table
from roughkit.table.labels import encode_labels
from roughkit.table.schema import UNSEEN, Column, Schema, Table
from roughkit.table.sources import Source, as_source

__all__ = [
    "UNSEEN",
    "Column",
    "Schema",
    "Source",
    "Table",
    "as_source",
    "encode_labels",
    "encode_table",
    "learn_table",
]
