"""A float32 stands for its shortest decimal, which is what a text file holds in its place."""

import math

import numpy as np

from roughkit.arrays import Floats
from roughkit.runtime.jit import kernel

_POWERS = np.array([float(10**power) for power in range(23)])  # all that float64 holds exactly
_LOG10_OF_2 = math.log10(2)
_SMALLEST, _LARGEST = 2e-14, 1e22


def to_decimals(values: Floats) -> None:
    """Replace widened float32 values, such as 7.55000019, by their decimals, in place."""
    if _shorten(values, _POWERS):
        size = np.abs(values)
        rest = ((size > 0) & (size < _SMALLEST)) | (size > _LARGEST)
        values[rest] = values[rest].astype(np.float32).astype(str).astype(np.float64)


@kernel
def _shorten(values: Floats, powers: Floats) -> int:
    """Round to the fewest digits that read back alike. Return how many are out of reach."""
    n_left, bits = 0, values.view(np.int64)
    for at in range(len(values)):
        value = values[at]
        if not _SMALLEST <= abs(value) <= _LARGEST:
            n_left += abs(value) > 0
            continue
        # Any decimal of six digits survives float32, and nine digits tell any two apart.
        exponent = math.floor(((bits[at] >> 52 & 0x7FF) - 1023) * _LOG10_OF_2)  # perhaps 1 too low
        best = value
        for extra in range(5):  # without an early exit, which the processor would mispredict
            places = 8 - exponent - extra
            scale = powers[abs(places)]
            short = (
                np.rint(value * scale) / scale if places >= 0 else np.rint(value / scale) * scale
            )
            best = short if np.float32(short) == value else best
        values[at] = best
    return n_left
