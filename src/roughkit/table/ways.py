"""What one cell may leave open: the decimal mark, and the order of day and month."""

from dataclasses import dataclass
from typing import Generic, TypeVar

import polars as pl

from roughkit.table import dates, numbers

Choice = TypeVar("Choice")


@dataclass(frozen=True)
class Ways(Generic[Choice]):
    """Two ways to write a value, which `option` chooses between.

    These are the patterns of a cell that each way can read, of a value in any way, of something
    found in every cell for which the way matters, and of a cell that the two read differently.
    """

    option: str
    signs: dict[Choice, str]
    value: str
    matters: str
    either: str

    def proofs(self, text: pl.Series) -> dict[Choice, pl.Series]:
        """Return, for each way, a mask of the cells that it alone can read."""
        fits = [text.str.contains(sign) for sign in self.signs.values()]
        return {
            way: own & ~other for way, own, other in zip(self.signs, fits, fits[::-1], strict=True)
        }


DECIMAL_MARK = Ways("decimal", numbers.WITH_MARK, numbers.NUMBER, "[.,]", numbers.EITHER_MARK)
DAY_FIRST = Ways(
    "day_first",
    {True: dates.DAY_FIRST, False: dates.MONTH_FIRST},
    dates.DATETIME,
    dates.ORDER_MATTERS,
    dates.EITHER_FIRST,
)
