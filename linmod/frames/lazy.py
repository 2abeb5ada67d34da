"""Whether a lazy table brings its rows in the same order each time that it is read.

Neither polars nor DuckDB has a call that says so, and the answer is read from the plan that they print.
"""

import json
import re
from typing import Any

from linmod.errors import DataError

# The order is fixed if these columns tell every row apart, or if there are none. With None it is not.
type SortKeys = list[str] | None

# Any join counts: the plan does not show its maintain_order, which anyway leaves the matches of one row unordered.
SHUFFLES = re.compile(
    r"(?<!ASOF) JOIN:|maintain_order: false|SORT BY (?!\[[^\n]*maintain_order: true)"
    r"|\.(unique|value_counts|mode|shuffle|sample|(top|bottom)_k(_by)?)\("
)
# After a sort, these bring in other rows, or keep some of those that were tied.
UNDOES_A_SORT = re.compile(r" JOIN:|UNION|HCONCAT|MERGE|SLICE")
SORT_KEYS = re.compile(r'(?:\[.*\] )?\[((?:col\("[^"]*"\)(?:, )?)+)\]')
KEEPS_ORDER = {"PROJECTION", "FILTER", "UNNEST", "LIMIT", "STREAMING_LIMIT", "STREAMING_WINDOW"}  # in DuckDB


def polars_sort_keys(plan: str) -> SortKeys:
    if not SHUFFLES.search(plan):
        return []
    later, _, sort = plan.partition("SORT BY ")  # a plan is printed from its last step to its first
    keys = SORT_KEYS.fullmatch(sort.partition("\n")[0])
    if not keys or SHUFFLES.search(later) or UNDOES_A_SORT.search(later):
        return None
    names = re.findall(r'"([^"]*)"', keys[1])
    return None if any(f'.alias("{name}")' in later for name in names) else names


def duckdb_sort_keys(plan: str) -> SortKeys:
    return _keys_of_step(json.loads(plan)[0])


def _keys_of_step(step: dict[str, Any]) -> SortKeys:
    name, inputs, details = step["name"], step["children"], step["extra_info"]
    if not inputs:
        return []
    if name in ("ORDER_BY", "TOP_N"):
        keys = details["Order By"]
        return [key.rpartition(" ")[0] for key in ([keys] if isinstance(keys, str) else keys)]
    if name == "CTE" and (keys := _keys_of_step(inputs[-1])):  # its last input is the query that reads the others
        return keys
    if name in ("UNION", "CTE"):
        return [] if all(_keys_of_step(part) == [] for part in inputs) else None
    is_in_list = details.get("Join Type") == "MARK" and inputs[-1]["name"] == "COLUMN_DATA_SCAN"
    return _keys_of_step(inputs[0]) if name in KEEPS_ORDER or is_in_list else None


def require_order(ordered: bool, what: str) -> None:
    if not ordered:
        raise DataError(
            f"{what} goes by the position of the rows, and this query may not keep their order, as after a join, a "
            "grouping or a sort with ties. Call .collect() once, or DuckDB's .df(), and use that frame throughout; or "
            "end the query with a sort by columns that tell every row apart."
        )
