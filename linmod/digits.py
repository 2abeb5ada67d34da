"""R's rule for writing numbers, which labels and tables share.

A vector is written in one notation with one number of decimals: the fewest that show every value to `digits`
significant digits. Fixed notation wins unless scientific is narrower. `None` stands for R's NA.
"""

import math
from collections.abc import Sequence

type Cell = float | None


def format_numbers(values: Sequence[Cell], digits: int = 7) -> list[str]:
    """The values in a common notation, without padding."""
    left, decimals, significant, signed, long_exponent = 1, 0, 1, False, False
    scientific = f".{digits - 1}e"
    for value in values:  # plain comparisons, as calls to max would take a tenth of a small summary's time
        if not value or not math.isfinite(value):
            continue
        mantissa, _, power = format(abs(value), scientific).partition("e")
        exponent, needed = int(power), len(mantissa.rstrip("0")) - 1 or 1
        whole = exponent + 1 if exponent > 0 else 1
        if needed == 1 and 0 < exponent < 23 and abs(value) < 10**exponent - 0.5 / 10 ** max(digits - exponent, 0):
            whole -= 1  # 99999 rounds up to 1e+05 but takes five places when written out
        if value < 0:
            whole, signed = whole + 1, True
        if whole > left:
            left = whole
        if needed - exponent - 1 > decimals:
            decimals = needed - exponent - 1
        if needed > significant:
            significant = needed
        long_exponent = long_exponent or not -100 < exponent < 100
    fixed_width = left + decimals + (decimals > 0)
    scientific_width = signed + significant + (significant > 1) + 4 + long_exponent
    spec = f".{decimals}f" if fixed_width <= scientific_width else f".{significant - 1}e"
    return [
        format(value + 0.0, spec) if value is not None and math.isfinite(value) else word(value) for value in values
    ]


def format_number(value: Cell, digits: int = 7) -> str:
    return format_numbers([value], digits)[0]


def with_decimals(value: float, decimals: int) -> str:
    return f"{value:z.{decimals}f}" if math.isfinite(value) else word(value)


def word(value: Cell) -> str:
    """R's name for a value that is not a finite number."""
    if value is None:
        return "NA"
    return "NaN" if math.isnan(value) else "Inf" if value > 0 else "-Inf"
