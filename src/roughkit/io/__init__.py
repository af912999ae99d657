"""Tables in and out of files.

A table comes in through `read`. `stream` unpacks and decodes the bytes, `formats` parts them into
the cells that `raw` describes, `reader` picks the wanted rows and columns, and `columns` types
them. `info` has the options and the account of how a file was read, and `write` writes tables.
"""
