"""Read R expressions into trees. Each node carries its place in the text and its label as R would print it."""

import functools
import itertools
import json
import re
import unicodedata
from typing import Any, Literal, NamedTuple

from linmod.digits import format_number
from linmod.errors import FormulaError

MAX_NESTING = 200
MAX_TERMS = 200_000

NAME = r"(?:[^\W\d]|\.(?!\d))[\w.]*"
TOKEN = re.compile(
    rf"""(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?L?)
    |(?P<name>(?:(?:stats|splines|base)::)?{NAME})
    |(?P<quoted>`[^`]+`)
    |(?P<text>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')
    |(?P<sign>%in%|%/%|%%|\*\*|//|[<>=!]=|&&|\|\||\S)""",
    re.VERBOSE,
)
IS_NAME = re.compile(NAME).fullmatch
PYTHON_SPELLINGS = {"**": "^", "%": "%%", "//": "%/%", "and": "&", "or": "|"}
NOT, COMPARISON, SUM, SIGN, POWER = 3, 4, 5, 9, 10
PRECEDENCE = {"|": 1, "||": 1, "&": 2, "&&": 2, "+": SUM, "-": SUM, "*": 6, "/": 6, ":": 8, "^": POWER}
PRECEDENCE |= dict.fromkeys(["<", "<=", ">", ">=", "==", "!="], COMPARISON) | dict.fromkeys(["%in%", "%%", "%/%"], 7)
UNSPACED = {"/", "^", ":", "%%", "%/%"}
HINTS = {
    "=": "A formula is written y ~ x, and a comparison ==.",
    "$": "Name the column alone, without the frame.",
    "[": "Name the column alone; to choose rows, use subset=.",
    "~": "A formula has a single ~, and 'not' is written !.",
    "`": "A backtick is not closed.",
    '"': "A quote is not closed.",
    "'": "A quote is not closed.",
}


class Node(NamedTuple):
    """A run of operators of equal precedence is one `chain`, so that a sum of 20,000 terms is not a deep tree."""

    kind: Literal["name", "number", "text", "call", "unary", "chain", "group"]
    value: Any  # the name, constant, function or sign; for a chain, its operators
    label: str
    args: tuple[Node, ...] = ()
    keywords: tuple[str | None, ...] = ()
    text: str = ""
    start: int = 0
    end: int = 0

    def error(self, message: str) -> FormulaError:
        if not self.text:
            return pointing(message, self.label, 0, len(self.label))
        return pointing(message, self.text, self.start, self.end)

    @property
    def is_array(self) -> bool:
        """Whether it stands for values that were given for each row, under a name such as (weights)."""
        return self.kind == "name" and self.value.startswith("(") and self.value.endswith(")")

    @property
    def bare(self) -> Node:
        """Without the brackets and the I() around it."""
        node = self
        while node.kind == "group" or (node.kind == "call" and node.value == "I" and node.args):
            node = node.args[0]
        return node

    def names(self) -> list[str]:
        """Every name that the expression reads, in order."""
        found, stack = [], [self]
        while stack:
            node = stack.pop()
            if node.kind == "name":
                found.append(node.value)
            stack.extend(reversed(node.args))
        return found


def pointing(message: str, text: str, start: int, end: int) -> FormulaError:
    """An error with carets under the culprit."""
    first, end = max(start - 60, 0), min(end, start + 60)
    line = re.sub(r"\s", " ", text[first : end + 40])
    return FormulaError(f"{message}\n  {line}\n  {' ' * (start - first)}{'^' * max(end - start, 1)}")


def too_many_terms() -> FormulaError:
    return FormulaError(f"The formula has more than {MAX_TERMS:,} terms, the limit. Lower its power or drop variables.")


def name_node(name: str) -> Node:
    return Node("name", name, name if IS_NAME(name) and name[0] != "_" and name != "." else f"`{name}`")


def chain(operators: tuple[str, ...], operands: tuple[Node, ...]) -> Node:
    if not operators:
        return operands[0]
    pieces = [operands[0].label]
    for operator, operand in zip(operators, operands[1:]):
        pieces += [operator if operator in UNSPACED else f" {operator} ", operand.label]
    first = operands[0]
    return Node("chain", operators, "".join(pieces), operands, (), first.text, first.start, operands[-1].end)


def rebuilt(node: Node, args: tuple[Node, ...]) -> Node:
    """The node with other arguments, and the label to match."""
    if node.kind == "chain":
        return chain(node.value, args)._replace(text=node.text, start=node.start, end=node.end)
    if node.kind == "unary":
        return node._replace(args=args, label=node.value + args[0].label)
    inside = ", ".join(f"{key} = {arg.label}" if key else arg.label for key, arg in zip(node.keywords, args))
    return node._replace(args=args, label=f"{node.value}({inside})")


def group(node: Node) -> Node:
    return Node("group", "", f"({node.label})", (node,), (None,), node.text, node.start, node.end)


@functools.lru_cache(maxsize=64)
def parse_formula(text: str) -> tuple[Node | None, Node]:
    """The two sides of a formula. The left one may be absent."""
    parser = _Parser(text)
    left = None if parser.ahead == "~" else parser.side()
    if parser.ahead == "":
        raise pointing("A formula needs a ~ between the response and the predictors, as in y ~ x.", text, 0, len(text))
    parser.expect("~")
    right = parser.side()
    parser.expect("")
    return left, right


def parse_expression(text: str) -> Node:
    parser = _Parser(text)
    node = parser.side()
    parser.expect("")
    return node


class _Parser:
    """Precedence climbing over R's operators. `ahead` is the next token's text, and empty at the end."""

    def __init__(self, text: str) -> None:
        self.text = unicodedata.normalize("NFC", text)
        self.tokens = list(itertools.islice(TOKEN.finditer(self.text), 2 * MAX_TERMS + 2))
        if len(self.tokens) > 2 * MAX_TERMS + 1:
            raise too_many_terms()
        self.words = [token[0] for token in self.tokens] + ["", ""]
        self.at, self.ahead = 0, self.words[0]

    def advance(self) -> re.Match[str]:
        self.at += 1
        self.ahead = self.words[self.at]
        return self.tokens[self.at - 1]

    def fault(self, message: str) -> FormulaError:
        start, end = self.tokens[self.at].span() if self.ahead else (len(self.text), len(self.text))
        return pointing(message, self.text, start, end)

    def unexpected(self, wanted: str) -> FormulaError:
        if not self.ahead:
            return self.fault(f"The text ends where {wanted} is expected.")
        hint = HINTS.get(self.ahead, f"Expected {wanted}. A name with spaces or signs goes between backticks.")
        return self.fault(f"Unexpected {self.ahead[:40]!r}. {hint}")

    def expect(self, word: str) -> None:
        if self.ahead != word:
            raise self.unexpected(f"an operator or {word!r}" if word else "an operator")
        if word:
            self.advance()

    def too_deep(self) -> FormulaError:
        return self.fault(f"The formula is nested more than {MAX_NESTING} deep, the limit. Simplify it.")

    def side(self) -> Node:
        try:
            return self.expression(0, 0)
        except RecursionError:
            raise self.too_deep() from None

    def operator(self) -> tuple[str, int]:
        word = PYTHON_SPELLINGS.get(self.ahead, self.ahead)
        return word, PRECEDENCE.get(word, 0)

    def expression(self, floor: int, depth: int) -> Node:
        if depth > MAX_NESTING:
            raise self.too_deep()
        node = self.operand(depth)
        while (level := self.operator()[1]) > floor:
            operators: list[str] = []
            operands = [node]
            while (found := self.operator())[1] == level:
                if level == COMPARISON and operators:
                    raise self.fault("Comparisons do not chain. Write (a < x) & (x < b).")
                operators.append(found[0])
                self.advance()
                # A power groups to the right.
                operands.append(self.expression(SIGN, depth + 1) if level == POWER else self.expression(level, depth))
            node = chain(tuple(operators), tuple(operands))
        return node

    def operand(self, depth: int) -> Node:
        word, kind = self.ahead, self.tokens[self.at].lastgroup if self.ahead else "sign"
        if kind == "sign" and word not in ("(", "[", "{", "+", "-", "!"):
            raise self.unexpected("a name, a number or '('")
        place = (self.text, *self.advance().span())
        if word == "not" and (self.ahead == "(" or IS_NAME(self.ahead)):
            word = "!"
        if word in ("+", "-", "!"):
            inner = self.expression(NOT if word == "!" else SIGN, depth + 1)
            return Node("unary", word, word + inner.label, (inner,), (), self.text, place[1], inner.end)
        if word == "(":
            inner = self.expression(0, depth + 1)
            self.expect(")")
            return group(inner)._replace(start=place[1], end=self.tokens[self.at - 1].end())
        if word == "[":
            return self.call("c", "]", place[1], depth)
        if word == "{":  # formulaic's way to write I()
            return self.call("I", "}", place[1], depth)
        if kind == "number":
            value = float(word.rstrip("L"))
            label = word[:-1] if word[:-1].isdigit() and word[-1] == "L" else format_number(value, 15)
            return Node("number", value, label, (), (), *place)
        if kind == "text":
            content = re.sub(r"\\(.)", lambda m: {"n": "\n", "t": "\t"}.get(m[1], m[1]), word[1:-1])
            return Node("text", content, json.dumps(content, ensure_ascii=False), (), (), *place)
        if kind == "quoted":
            return Node("name", word[1:-1], name_node(word[1:-1]).label, (), (), *place)
        if self.ahead == "(":
            self.advance()
            return self.call(word, ")", place[1], depth)
        return Node("name", word, word if word[0] != "_" else f"`{word}`", (), (), *place)

    def call(self, function: str, closing: str, start: int, depth: int) -> Node:
        args: list[Node] = []
        keywords: list[str | None] = []
        while self.ahead != closing:
            if args:
                if self.ahead != ",":
                    raise self.unexpected(f"',' or {closing!r}")
                self.advance()
            keywords.append(self.ahead if self.words[self.at + 1] == "=" and IS_NAME(self.ahead) else None)
            if keywords[-1]:
                self.advance()
                self.advance()
            args.append(self.expression(0, depth + 1))
        node = rebuilt(
            Node("call", function, "", (), tuple(keywords), self.text, start, self.advance().end()), (*args,)
        )
        if function == "Q" and len(args) == 1 and args[0].kind == "text":  # patsy's way to quote a name
            return name_node(args[0].value)._replace(text=self.text, start=start, end=node.end)
        return node
