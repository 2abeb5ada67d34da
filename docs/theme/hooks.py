"""What MkDocs does to each page: formulas become MathML, and tables and printed output learn to fit a phone."""

import html
import re
from xml.etree import ElementTree

from latex2mathml.converter import convert
from mkdocs.exceptions import PluginError

FORMULA = re.compile(r'<(span|div) class="arithmatex">\\[(\[](.*?)\\[)\]]</\1>([.,:;?)]*)', re.DOTALL)
PRINTED = re.compile(r'(<div class="language-text highlight")(>.*?</div>)', re.DOTALL)
TABLE = re.compile(r"<table>.*?</table>", re.DOTALL)
CELL = re.compile(r"<t[hd]\b([^>]*)>(.*?)</t[hd]>", re.DOTALL)
REMOTE = re.compile(r'<(?:link|script|img|iframe)\b[^>]*\b(?:href|src)="((?:https?:)?//[^"]*)"')
# Browsers set a mark close to its letter only if it is a real accent.
ACCENTS = {"^": "ˆ", "~": "˜", "¯": "¯"}
WIDE_HAT = "\N{COMBINING CIRCUMFLEX ACCENT}"
OPERATORS = {"~": "∼", "±": "±", "·": "⋅", "×": "×"}  # which latex2mathml may take for letters
PAIRS = {"mfrac", "mroot", "msub", "msup", "mover", "munder"}
PHONE_COLUMNS = 40


def plain(markup):
    return html.unescape(re.sub(r"<[^>]*>", "", markup))


def faults(latex, math):
    """What latex2mathml lets through in silence."""
    braces = re.sub(r"\\[\\{}]", "", latex)
    if braces.count("{") != braces.count("}"):
        yield "its braces do not match"
    for node in math.iter():
        if (node.text or "").startswith("\\"):
            yield f"{node.text} is unknown"
        if node.tag in PAIRS and len(node) != 2:
            yield "an argument is missing"


def spacing(before, node, after):
    """The space on each side of a symbol in eighteenths of an em, where a browser's would differ from TeX's."""
    text = node.text or ""
    follows_operator = before is not None and before.tag == "mo" and before.text not in ")]|‖"
    if len(text) > 1 and text.isalpha():  # a function, such as ln
        bare_argument = after is not None and after.tag != "mo" and after.find("mo[@fence]") is None
        return 3 * (before is not None and not follows_operator), 3 * bare_argument
    if text in {"/", "⊤", "%"} or (text in {"−", "+", "±"} and follows_operator):
        return 0, 0
    return None


def polish(math):
    for parent in math.iter():
        if parent.tag == "mi" and parent.text == "κ":  # which in italics looks like an x
            parent.set("mathvariant", "normal")
        if parent.tag == "mo" and parent.text in {"|", "‖"}:
            parent.attrib = {"stretchy": "false", "lspace": "0", "rspace": "0"} | parent.attrib
        if parent.tag == "mover" and parent[1].text in ACCENTS:
            parent.set("accent", "true")
            parent[1].text = ACCENTS[parent[1].text]
            if parent[1].text == "ˆ" and len("".join(parent[0].itertext())) > 1:
                parent[1].text, parent[1].attrib = WIDE_HAT, {"stretchy": "true"}
        if parent.tag in {"mrow", "mstyle", "mtd"}:
            for before, node, after in zip([None, *parent], parent, [*parent[1:], None]):
                if node.text in OPERATORS:
                    node.tag, node.text = "mo", OPERATORS[node.text]
                if node.tag in {"mi", "mo"} and (space := spacing(before, node, after)):
                    node.tag = "mo"
                    node.attrib |= {"lspace": f"{space[0] / 18:.2}em", "rspace": f"{space[1] / 18:.2}em"}
                    node.attrib.setdefault("stretchy", "false")
        if parent.tag in {"msub", "msup", "msubsup", "munder", "munderover"}:
            for sign in (sign for script in parent[1:] for sign in script.iter("mo")):
                sign.attrib |= {"lspace": "0", "rspace": "0"}


def mathml(latex, display):
    try:
        markup = convert(latex, display=display).replace(' xmlns="http://www.w3.org/1998/Math/MathML"', "")
        math = ElementTree.fromstring(markup)
        fault = next(faults(latex, math), None)
    except Exception as error:  # latex2mathml's errors have no common base
        fault = type(error).__name__
    if fault:
        raise PluginError(f"The formula {latex.strip()} cannot be typeset: {fault}.")
    polish(math)
    return ElementTree.tostring(math, encoding="unicode")


def formula(match):
    latex = html.unescape(match[2])
    if match[1] == "span":
        return f'<span class="formula">{mathml(latex, "inline")}{match[3]}</span>'  # punctuation stays on its line
    # MathML never wraps, so formulas that stand side by side are set apart.
    return f'<div class="formulas">{"".join(mathml(part, "block") for part in latex.split(r"\qquad"))}</div>'


def has_columns(line):
    """Padding, or numbers for half of its words, tell a line of a table from a sentence."""
    numbers = [word for word in line.split() if re.search(r"\d", word)]
    return bool(re.search(r"\S  +\S|^ {8}", line)) or 2 * len(numbers) >= len(line.split())


def printed(match):
    """Tell the style sheet how many characters must fit. A sentence may wrap, but columns may not."""
    widths = [len(line) for line in plain(match[2][1:]).splitlines() if has_columns(line)]
    body = re.sub(rf"\w{WIDE_HAT}", r'<span class="hat">\g<0></span>', match[2])
    return f'{match[1]} style="--columns: {max([1, *widths])}"{body}'


def table(match):
    """Label the cells of a table that is too wide for a phone, where each of its rows becomes a card."""
    markup = match[0].replace(r"\|", "|")  # GitHub needs the backslash in a cell's code, and MkDocs would show it
    head, *rows = [[plain(text) for _, text in CELL.findall(row)] for row in markup.split("<tr>")[1:]]
    # Two columns of prose can wrap, so only their longest words count.
    columns = [" ".join(column).split() if len(head) == 2 else column for column in zip(head, *rows)]
    if sum(max(map(len, column)) + 2 for column in columns) <= PHONE_COLUMNS:
        return markup
    labels = iter(head * len(rows))
    top, body = markup.split("<tbody>")
    body = CELL.sub(lambda cell: f'<td{cell[1]} data-label="{html.escape(next(labels))}">{cell[2]}</td>', body)
    return f'<div class="cards">{top}<tbody>{body}</div>'


def on_page_markdown(markdown, page, **_):
    if page.file.name in {"architecture", "speed"}:  # a student's search should find the lessons first
        page.meta["search"] = {"boost": 0.2}
    return markdown


def on_page_content(content, **_):
    content = PRINTED.sub(printed, FORMULA.sub(formula, content))
    if "$" in (prose := plain(re.sub(r"(?s)<(code|math)\b.*?</\1>", "", content))):
        raise PluginError(f"A formula is not closed, or lacks its blank lines: {prose[prose.index('$') :][:60]}")
    return TABLE.sub(table, content)


def on_post_page(output, page, **_):
    if remote := REMOTE.search(output):
        raise PluginError(f"{page.file.src_uri} loads {remote[1]}, but the manual must need no network.")
