"""The layouts of a bootstrap and of a permutation test."""

from linmod.analyses import layouts, notes
from linmod.analyses.resampling.bootstrap import Draws
from linmod.analyses.resampling.permutation import Permutations
from linmod.output import Column, Document, Phrase, View, few, grid, heading, kinds, table

METHODS = {
    "cases": Phrase("Bootstrap of cases"),
    "residuals": Phrase("Bootstrap of residuals"),
    "wild": Phrase("Wild bootstrap"),
}


def bootstrap(result: Draws, view: View) -> Document:
    rows = result.rows
    columns = [Column(Phrase("", "Parameter"), rows.index), *layouts.estimates(rows, view)]
    lost, count = result.lost, len(result._values)
    if result.fit.search is not None:
        columns.append(Column(view("Chosen"), result.chosen, kinds.fixed(2)))
    if lost.any():
        columns.append(Column(view("Lost"), lost, kinds.COUNT))
    document = [*heading(view, view(METHODS[result.method])), grid(view, *columns), ""]
    facts = {"count": count, "seed": result.seed, "level": f"{100 * result.level:g}"}
    facts["type"] = "BCa" if result.type == "bca" else view("percentile")
    document.append(view("{count} samples, seed {seed}. The limits are those of {level}% {type} intervals.", **facts))
    if result.cluster:
        document.append(view("The units are the {count} clusters of {name}.", count=result.units, name=result.cluster))
    return document + _cautions(result, view)


def _cautions(result: Draws, view: View) -> Document:
    lines: Document = []
    if result.fit.search is not None:
        lines.append(view("The search is repeated in each sample. A coefficient that it leaves out counts as 0."))
    if failed := sum(result.failures.values()):
        lines.append(view("{n} {n:sample|samples} could not be fitted, and {n:is|are} left out.", n=failed))
    if result.incomplete:
        lost = view("{n} {n:sample|samples} lost a coefficient, as with a rare level.", n=result.incomplete)
        lines.append(f"{lost} {view('Each row rests on the samples that could estimate it.')}")
    if result.alone:
        alone = Phrase(
            "{n:Row|Rows} {rows} {n:has|have} leverage 1, so {n:it borrows|they borrow} the errors of others."
        )
        lines.append(view(alone, rows=few(result.alone), n=len(result.alone)))
    if result.unknown:
        lines.append(view("It gives no error where the residuals show no variance, as with a dummy for each cluster."))
    return lines


def permutations(result: Permutations, view: View) -> Document:
    columns = [
        Column(layouts.SOURCE, [result.term or view("Model")]),
        Column(layouts.DF, result.df[:1], kinds.DF),
        Column(Phrase("Res.Df", "Error DF"), result.df[1:], kinds.DF),
        *layouts.f_test([result.statistic], [result.p]),
    ]
    facts = {"count": len(result._values), "seed": result.seed, "p": kinds.P.cells([result.p_normal], view)[0]}
    document = [*heading(view, view("Permutation Test (Freedman-Lane)")), *table(view, *columns), ""]
    document.append(view("{count} permutations, seed {seed}. With normal errors, the p-value would be {p}.", **facts))
    if result.flipped:
        document.append(view("The hypothesis leaves no constant, so signs are drawn too: errors must be symmetric."))
    return document + notes.on_search(result.fit, view)
