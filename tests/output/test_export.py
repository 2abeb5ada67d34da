"""HTML, Markdown and LaTeX carry the text's content, users' names stay text, and options set the defaults."""

import html
import re
import shutil
import subprocess
import sys
from html.parser import HTMLParser
from unittest import mock

import docx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import linmod
from linmod import LinmodError, anova, lm
from linmod.output import markdown
from linmod.output.document import Grid, Heading, Verbatim
from linmod.output.html import as_html
from linmod.output.quarto import as_notebook_markdown

AWKWARD = {"p": "[x] *a* <b>&amp;", "q": r'$\é_{1}^~ 5% #2 | "α" -- `', "r": "two\nlines 日 ą°€"}


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.pieces = set(), []
        self.feed(re.sub("<style>.*?</style>", "", source, count=1))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.pieces += data.split()


def reports(data):
    fit = lm("y ~ a * x + z + b", data)
    yield from [fit, fit.summary(), fit.anova(), anova(lm("y ~ x", data), fit), fit.explain()]
    yield from [fit.anova(type=3).explain(), fit.lsmeans("a").pairs(), fit.check(), fit.effect_sizes()]
    yield from [fit.summary(style="sas"), fit.predict(interval="confidence", style="sas"), fit.test("x = z")]
    yield from [linmod.correlations(data, ["x", "y"]), linmod.compare(fit, lm("y ~ x", data)), fit.effect("x", by="a")]
    yield from [fit.drop1(), fit.step().selection, fit.best_subsets(style="sas"), fit.cross_validate()]
    yield from [linmod.lars("y ~ a + x", data).choose("aic").summary(style="sas"), linmod.ridge("y ~ a * x", data)]
    yield from [linmod.pca(data, ["x", "y", "z"]), linmod.demos.ridge(replications=10)]


def test_markup_has_every_word_of_the_text(d):
    for report in reports(d):
        words = {word for word in str(report).split() if word.strip("-")}
        assert words <= set(Page(report._repr_html_()).pieces), report
        exported = html.unescape(report.to_markdown()).replace("\\", "").replace("\N{ZERO WIDTH SPACE}", "")
        assert not [word for word in words if word not in exported]


@given(st.text(st.sampled_from("<>&\"'`|\\*_ \nab/;#")))
def test_any_name_stays_text(name):
    document = [Heading(name), name + ".", Verbatim(name), Grid([name], [[name]], "l")]
    page = Page(as_html(document))
    assert page.tags <= {"div", "p", "strong", "code", "table", "thead", "tbody", "tr", "th", "td", "br"}
    assert page.pieces == f"{name} {name}. {name} {name} {name}".split()
    for line in markdown.as_markdown(document[-1:]).splitlines():
        assert not set(re.sub(r"\\.", "", line)[1:-1]) & set("<>|*_`")


def test_github_finds_no_emoji_in_an_interaction(d):
    exported = lm("y ~ x * b * k * z", d.assign(b=d.z**2)).anova().to_markdown()
    assert "x:&#8203;b:&#8203;k:z" in exported
    assert not re.search(r":\w+:", html.unescape(exported).replace("\\", ""))


def test_html_sets_no_colour(d):
    assert not re.search(r"background|color:(?!inherit)|#[0-9a-f]{3}", lm("y ~ x", d).summary().to_html())


def test_html_keeps_a_number_on_one_line(d):
    page = lm("y ~ x + z + I(2 * y + k)", d).summary().to_html()
    assert "td:not([style]){white-space:nowrap}" in page
    assert re.search(r"<td>&lt; ?2e-16</td>", page)


def test_latex_is_booktabs_with_escaped_names(d):
    latex = lm("y ~ 0 + a", d.replace({"a": AWKWARD})).summary().to_latex()
    assert all(rule in latex for rule in (r"\toprule", r"\midrule", r"\bottomrule"))
    assert r"\$\textbackslash{}é\_\{1\}\textasciicircum{}\textasciitilde{} 5\% \#2 \textbar{}" in latex


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles(d, tmp_path):
    body = [report.to_latex() for report in reports(d.replace({"a": AWKWARD}))]
    with linmod.options(lang="fr", style="sas"):
        body += [report.to_latex() for report in reports(d)]
    source = "\n".join([r"\documentclass{article}\usepackage{booktabs}\begin{document}", *body, r"\end{document}"])
    (tmp_path / "all.tex").write_text(source, encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "all.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace", check=False)
    assert done.returncode == 0, done.stdout[-1000:]


def test_options_last_for_a_block_or_for_good(d):
    fit = lm("y ~ x", d)
    plain = str(fit.summary())
    with pytest.raises(ZeroDivisionError), linmod.options(digits=2):
        assert str(fit.summary()) == str(fit.summary(digits=2)) != plain
        assert str(fit.summary(digits=4)) == plain
        linmod.options(style="SAS")
        assert repr(linmod.options()) == "options(style='sas', lang='en', digits=2)"
        assert linmod.options(digits=None).digits is None
        raise ZeroDivisionError
    assert str(fit.summary()) == plain


@pytest.mark.parametrize("bad", [{"style": "spss"}, {"lang": "de"}, {"digits": 0}, {"language": "fr"}])
def test_a_bad_option_changes_nothing(bad):
    with pytest.raises(LinmodError):
        linmod.options(**{"digits": 3} | bad)
    assert repr(linmod.options()) == "options(style='r', lang='en', digits=None)"


def words_of(word):
    blocks = word.iter_inner_content()
    texts = [
        getattr(block, "text", None) or " ".join(cell.text for row in getattr(block, "rows", []) for cell in row.cells)
        for block in blocks
    ]
    return " ".join(texts).split()


def test_word_has_every_word_of_every_report(d):
    for report in reports(d.replace({"a": AWKWARD})):
        report.to_docx(word := docx.Document())
        assert set(Page(report.to_html()).pieces) <= set(words_of(word))


def test_a_word_file_has_a_title_a_real_table_and_its_notes(d, tmp_path):
    models = {"One & <two>": lm("y ~ x", d), "Bell\a": lm("y ~ x + a", d)}
    linmod.compare(models, drop="a", title="Table 1", notes="Simulated.").to_docx(path := tmp_path / "table.docx")
    word = docx.Document(path)
    (table,) = word.tables
    assert [cell.text for cell in table.rows[0].cells] == ["", "One & <two>", "Bell "]
    assert ["a", "No", "Yes"] in [[cell.text for cell in row.cells] for row in table.rows]
    assert word.paragraphs[0].text == "Table 1" and word.paragraphs[1].text.endswith("Simulated.")


@given(st.text(st.sampled_from("<>&\"'`:{}@^-. \nab")))
def test_a_name_opens_no_block_shortcode_or_citation_in_quarto(name):
    name = f"{name}{{{{< env HOME >}}}}\n```\n:::{name}"
    document = [Heading(name), name, Verbatim(name), Grid([name], [[name]], "l")]
    plain = as_notebook_markdown(document)
    assert not set(re.sub(r"\\.", "", plain)) & set("<`@^{")
    with mock.patch.dict("os.environ", QUARTO_DOCUMENT_PATH="."):
        text = as_notebook_markdown(document)
    assert "{{<" not in text and plain in text
    assert re.findall(r"(?m)^```(.*)", text) == ["{=html}", "", "{=latex}", "", "{=openxml}", ""]


@pytest.mark.parametrize(
    ("library", "call", "extra"),
    [("docx", "lm('y ~ 1', {'y': [1, 2]}).to_docx('table.docx')", "docx"), ("sklearn", "sklearn", "sklearn")],
)
def test_a_call_says_which_extra_it_needs(library, call, extra, tmp_path):
    code = f"import sys; sys.modules[{library!r}] = None; import linmod; linmod.{call}"
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert f"needs the extra linmod[{extra}]" in done.stderr.splitlines()[-1]
