"""From a file to a `RawTable`: named columns of cells that are not yet typed.

`opening` tells the format and calls its reader: `delimited`, `xlsx`, `parquet`, `arff`, `rses`,
`matlab` or `demo`. The other modules serve those. `layout` and `footer` find the table on a page
that a person laid out, `orange` reads a header of three rows, and `names` makes column names
unique. `dialect` and `number_plan` belong to `delimited`, `workbook` to `xlsx`, and `declared` to
`arff` and `rses`.
"""
