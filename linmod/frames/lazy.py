"""A polars `LazyFrame`, whose rows may come back in another order each time that it is collected.

polars has no call that says whether a query keeps its order, so the answer is read from the plan that it prints.
"""

import re
from typing import Any

from linmod.errors import DataError

# Any join counts: the plan does not show its maintain_order, which anyway leaves the matches of one row unordered.
SHUFFLES = re.compile(
    r"(?<!ASOF) JOIN:|maintain_order: false|SORT BY (?!\[[^\n]*maintain_order: true)"
    r"|\.(unique|value_counts|mode|shuffle|sample|(top|bottom)_k(_by)?)\("
)
# After a sort, these bring in other rows, or keep some of those that were tied.
UNDOES_A_SORT = re.compile(r" JOIN:|UNION|HCONCAT|MERGE|SLICE")
SORT_KEYS = re.compile(r'(?:\[.*\] )?\[((?:col\("[^"]*"\)(?:, )?)+)\]')


def collect(query: Any) -> tuple[Any, bool]:
    """The rows, and whether the query fixes their order.

    Where it does not, they are sorted by their values, so that a seed draws the same rows at each call, and two models
    of one query can be compared.
    """
    frame = query.collect()  # at once: columns collected one by one may not have their rows in the same order
    plan = query.explain(optimized=False)
    if not SHUFFLES.search(plan) or _sorted_without_ties(plan, frame):
        return frame, True
    sortable = [frame[name] for name, dtype in frame.schema.items() if not dtype.is_object()]
    return frame.sort(sortable) if sortable else frame, False


def _sorted_without_ties(plan: str, frame: Any) -> bool:
    later, _, sort = plan.partition("SORT BY ")  # a plan is printed from its last step to its first
    keys = SORT_KEYS.fullmatch(sort.partition("\n")[0])
    if not keys or SHUFFLES.search(later) or UNDOES_A_SORT.search(later):
        return False
    names = list(dict.fromkeys(re.findall(r'"([^"]*)"', keys[1])))
    rewritten = any(f'.alias("{name}")' in later for name in names)
    return not rewritten and set(names) <= set(frame.columns) and frame.n_unique(names) == len(frame)


def require_order(ordered: bool, what: str) -> None:
    if not ordered:
        raise DataError(
            f"{what} goes by the position of the rows, and this LazyFrame may not keep their order: it joins, or "
            "it groups, sorts or drops duplicates without maintain_order=True. Call .collect() once and use that "
            "frame throughout, or end the query with a sort by columns that tell every row apart."
        )
