"""From raw cells to typed columns, in the same way for every format.

`kinds` decides what each column holds, and `checks` refuses the cells that do not fit.
`conventions` settles what one cell leaves open, `nominals` applies the spellings to columns, and
`stacks` keeps all this fast on wide tables. How people write values is known to `table`.
"""
