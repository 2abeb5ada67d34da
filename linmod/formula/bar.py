"""The factors that a formula absorbs, as in `y ~ x | worker + firm:year`."""

from linmod.formula.syntax import Node, chain

MOST_ABSORBED = 20


def has_bar(side: Node) -> bool:
    return side.kind == "chain" and side.value[0] in ("|", "||")


def split_at_bar(right: Node) -> tuple[Node, Node | None]:
    """The terms, and what follows the bar."""
    if not has_bar(right):
        return right, None
    between = right.text[right.args[0].end : right.args[1].start]
    if right.value != ("|",) or between.strip() == "or":
        raise right.error(
            "A formula has one bar at most, before the factors to absorb: y ~ x | a + b. linmod fits no instrumental "
            "variables and no random effects. For a logical 'or', write I(a | b)."
        )
    return right.args[0], right.args[1]


def absorbed_by(after: Node, earlier: tuple[Node, ...] = ()) -> tuple[Node, ...]:
    """Each is a variable, or several with `:` between them. `.` stands for the `earlier` ones, and 0 for none."""
    is_sum = after.kind == "chain" and after.value[0] in ("+", "-")
    found: dict[frozenset[str], Node] = {}
    for sign, part in zip(("+", *after.value), after.args) if is_sum else [("+", after)]:
        if part.label == "0":
            continue
        for node in earlier if part.label == "." and earlier else [_crossing(part)]:
            key = frozenset(variable.label for variable in crossed(node))
            if sign == "+":
                found.setdefault(key, node)
            elif found.pop(key, None) is None:
                raise part.error(f"{node.label} is not among the absorbed factors, so it cannot be taken out.")
    if len(found) > MOST_ABSORBED:
        raise after.error(f"The formula absorbs {len(found):,} factors, and the limit is {MOST_ABSORBED}.")
    return tuple(found.values())


def check_none_subtracted(before: Node, absorbed: list[Node]) -> None:
    """Before the bar that would change nothing, and the user would think the factor gone."""
    for sign, part in zip(before.value, before.args[1:]) if before.kind == "chain" else ():
        if sign == "-" and any(part.label == node.label for node in absorbed):
            raise part.error(f"{part.label} is absorbed. To take it out, write . ~ . | . - {part.label}.")


def crossed(node: Node) -> tuple[Node, ...]:
    """The variables of `a:b`, or the one of `a`."""
    return node.args if node.kind == "chain" else (node,)


def unwrapped(node: Node) -> Node:
    """After the bar, `factor(g)` is `g`."""
    wraps = node.kind == "call" and node.value in ("factor", "as.factor", "C") and len(node.args) == 1
    return node.args[0] if wraps else node


def as_term(node: Node) -> str:
    """The same factor, written before the bar."""
    return ":".join(f"factor({own.label})" if own.kind == "name" else own.label for own in crossed(node))


def _crossing(part: Node) -> Node:
    variables = _variables(part)
    return chain((":",) * (len(variables) - 1), variables)


def _variables(part: Node) -> tuple[Node, ...]:
    """fixest writes a^b for a:b."""
    if part.kind == "chain" and part.value[0] in (":", "^"):
        return tuple(variable for arg in part.args for variable in _variables(arg))
    if part.kind not in ("name", "call") or "." in part.names() or (part.kind == "call" and part.value == "offset"):
        raise part.error(
            "A bar outside brackets is followed by the factors to absorb, as in y ~ x | a + b, or a:b for each pair of "
            "levels. Other terms go before it. For a logical 'or', write I(a | b)."
        )
    return (part,)
