"""The layouts of means and their comparisons, as emmeans has them. SAS's statements share their pieces."""

from dataclasses import replace

import numpy as np

from linmod.analyses import layouts, notes
from linmod.analyses.lsmeans.comparisons import Differences
from linmod.analyses.lsmeans.joint import EffectTests, Slices
from linmod.analyses.lsmeans.letters import LetterGroups
from linmod.analyses.lsmeans.means import Averaging, Means
from linmod.analyses.lsmeans.weights import DEGREES
from linmod.output import AsIs, Column, Document, Heading, Phrase, View, few, grid, kinds, titled

TRENDS = dict(zip(DEGREES, [Phrase("linear"), Phrase("quadratic"), Phrase("cubic"), Phrase("quartic")]))


def means(result: Means, view: View) -> Document:
    rows = np.arange(len(result.rows))
    tables = by_group(result, rows, [*levels(result, result.effect, rows, view), *estimates(result, rows, view)], view)
    return [*tables, *on_means(result, view), notes.level(result.level, view)]


def comparisons(result: Differences, view: View) -> Document:
    return [*differences(result, view), *on_comparisons(result, view)]


def differences(result: Differences, view: View) -> Document:
    headers = {"estimate": Phrase("ratio", "Ratio")} if result.ratios else {}
    labels = Column(Phrase("contrast", "Comparison"), contrast_labels(result, view))
    return by_group(result.means, result.first, [labels, *layouts.estimates(result.rows, view, **headers)], view)


def contrast_labels(result: Differences, view: View) -> list[str]:
    labels = result.rows.index.get_level_values(0).tolist()
    if result.family == "eff":
        return [view("{name} effect", name=AsIs(label.removesuffix(" effect"))) for label in labels]
    if result.family == "poly":
        return [
            view(TRENDS[label]) if label in TRENDS else view("degree {degree}", degree=DEGREES.index(label) + 1)
            for label in labels
        ]
    return labels


def letters(result: LetterGroups, view: View) -> Document:
    source, order = result.pairs.means, result.order
    columns = [*levels(source, source.effect, order, view), *estimates(source, order, view)]
    document = by_group(source, order, [*columns, Column(view("group"), result.letters, kinds.TEXT)], view)
    return [*document, *on_means(source, view), notes.level(source.level, view), *on_letters(result, view)]


def slices(result: Slices, view: View) -> Document:
    source, effect = result.means, "*".join([*result.means.effect, *result.means.by])
    firsts = [group[0] for group in source.groups]
    labels = levels(source, source.by, np.array(firsts), view)
    labels = labels if source.by else [Column(Phrase("term", "Effect"), result.index)]
    title = view("Tests that the slopes are equal") if source.slope else view("Tests that the means are equal")
    if view.is_sas and source.by:
        names = {"effect": effect, "by": "*".join(source.by), "name": source.fit.response_name}
        title = view("{effect} Effect Sliced by {by} for {name}", **names)
    columns = layouts.f_rows(result, view, layouts.SUM_OF_SQ, kinds.SLICE_SUM_SQ)
    document = [*titled(view, title, *labels, *columns), *on_means(replace(source, scale=None), view)]
    if source.rows["mean"].isna().any():
        document.append(view("Only the differences that are estimable are tested."))
    return document


def effect_tests(result: EffectTests, view: View) -> Document:
    labels = [label.replace(":", "*") if view.is_sas else label for label in result.index]
    columns = [Column(Phrase("model term", "Source"), labels), *layouts.f_rows(result, view, layouts.SUM_OF_SQ)]
    document = [*titled(view, view("Joint Tests"), *columns), *notes.held_at(result.at, view)]
    if result.partial:
        document.append(view("Only what is estimable, if anything, is tested of: {names}", names=few(result.partial)))
    return document + notes.covariance_used(result.fit, view)[1:]


def level_labels(result: Means, name: str, view: View) -> list[str]:
    """For each mean. The values of a covariate are numbers, and the levels of a factor are the user's text."""
    if view.decimal == "," and result.rows.index.get_level_values(name).dtype.kind == "f":
        return list(map(view.number, result.labels[name]))
    return result.labels[name]


def levels(result: Means, names: list[str], rows: np.ndarray, view: View) -> list[Column]:
    labels = {name: level_labels(result, name, view) for name in names}
    columns = [Column(name, [own[i] for i in rows], kinds.LEVEL) for name, own in labels.items()]
    return columns or [Column("", [view("overall")] * len(rows))]


def estimates(result: Means, rows: np.ndarray, view: View) -> list[Column]:
    """The first is that of the means themselves, and the last that of their sizes, if they are raw."""
    header = view(Phrase("emmean", "{name} LSMEAN"), name=result.response_name)
    if result.slope:
        header = view(Phrase("{name}.trend", "Slope in {name}"), name=result.slope)
    elif result.averaging is None:
        header = view(Phrase("mean", "Mean"))
    elif result.scale and not view.is_sas:
        header = view("response")
    return layouts.estimates(result.rows.iloc[rows], view, mean=header)


def by_group(result: Means, owners: np.ndarray, columns: list[Column], view: View) -> Document:
    """A table for each group. `owners` has, for each line, a mean of its group."""
    document: Document = []
    whole, labels = grid(view, *columns), {by: level_labels(result, by, view) for by in result.by}
    for group in result.groups:
        if len(lines := ((owners >= group[0]) & (owners <= group[-1])).nonzero()[0]):
            if result.by:
                title = view.separator.join(f"{by} = {own[group[0]]}" for by, own in labels.items())
                document.append(Heading(view("{title}:", title=title)))
            document += [whole.rows(lines[0], lines[-1] + 1), ""]
    return document


def on_means(result: Means, view: View) -> Document:
    fit, lines = result.fit, _on_averaging(result.averaging, view) if result.averaging else []
    if result.scale:
        names = {"name": fit.response_name, "target": result.scale.name}
        lines.append(view("Results are back-transformed from the scale of {name} to that of {target}.", **names))
    elif fit.terms.response and fit.terms.response.kind not in ("name", "group"):
        lines.append(view("Results are given on the scale of {name}.", name=fit.response_name))
    if result.rows["mean"].isna().any():
        mark = view(Phrase("nonEst", "Non-est"))
        lines.append(view("{mark}: not estimable, because of an empty cell or of aliased columns.", mark=mark))
    return lines + notes.covariance_used(fit, view)[1:]


def _on_averaging(averaging: Averaging, view: View) -> Document:
    lines: Document = []
    if averaging.over:
        lines.append(view("Results are averaged over the levels of: {names}", names=", ".join(averaging.over)))
        if averaging.weights == "proportional":
            lines.append(view("These levels are weighted by their frequencies in all the data."))
        elif averaging.weights == "cells":
            lines.append(view("These levels are weighted by their frequencies in the rows of each mean."))
    lines += notes.held_at(averaging.at, view)
    if averaging.interactions:
        terms = few(averaging.interactions)
        lines.append(view("NOTE: Results may be misleading due to involvement in interactions: {terms}", terms=terms))
    for inner, outer in averaging.nesting.items():
        lines.append(view("{inner} is nested in {outer}.", inner=inner, outer="*".join(outer)))
    return lines


def on_comparisons(result: Differences, view: View) -> Document:
    lines = on_means(result.means if result.ratios else replace(result.means, scale=None), view)
    if result.ratios:
        lines.append(view("Each test is that the ratio is 1, and is made on the scale of the logarithm."))
    if result.family == "poly" and DEGREES[1] in result.rows.index.get_level_values(0)[:2]:
        lines.append(view("The polynomials take the levels as equally spaced."))
    if result.alternative != "two-sided":
        sign, null = "<" if result.alternative == "less" else ">", int(result.ratios)
        lines.append(view("The tests are one-sided, against the alternative {sign} {null}.", sign=sign, null=null))
    return [*lines, notes.level(result.level, view), *on_adjustment(result, view)]


def on_letters(result: LetterGroups, view: View) -> Document:
    shared = view("Means that share a letter are not shown to differ at the level {alpha}.", alpha=result.alpha)
    return [*on_adjustment(result.pairs, view), shared]


def on_adjustment(result: Differences, view: View) -> Document:
    lines: Document = [*notes.adjustment(result.adjust, view)]
    if lines and result.means.by:
        lines.append(view("Each group is adjusted on its own."))
    return lines or [view("The p-values are not adjusted for multiple comparisons.")]
