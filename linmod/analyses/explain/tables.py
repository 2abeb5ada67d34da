"""Explanations in words and symbols."""

from linmod.analyses import notes
from linmod.analyses.explain.coefficients import Meaning, Meanings, Part
from linmod.analyses.explain.symbols import beta, curve_note, equation, mean_sum, signed_sum
from linmod.digits import format_number
from linmod.fit import Fit
from linmod.formula.contrasts import Coding
from linmod.output import AsIs, Column, Document, Heading, Verbatim, View, grid, kinds, prose, r

MOST_LEVELS = 12


def in_symbols(meaning: Meaning, j: int, view: View) -> str:
    if meaning.kind == "confounded":
        return signed_sum([(1, beta(j)), *((weight, beta(k)) for weight, k in meaning.absorbed)], view)
    return "" if meaning.kind == "aliased" else mean_sum(meaning.means, meaning.slopes, view)


def in_words(meaning: Meaning, fit: Fit, view: View) -> str:
    if meaning.kind == "aliased":
        return view("Aliased: its column is a combination of earlier ones, so it is left out.")
    if meaning.kind == "confounded":
        names = ", ".join(view.name(fit.blueprint.names[k]) for _, k in meaning.absorbed)
        return view("No meaning of its own: it also carries the effect of the aliased {names}.", names=names)
    text, conditions = _quantity(meaning, fit.response_name, view), []
    if meaning.kind == "cells":
        text = _across_cells(meaning, text, view)
    for part in meaning.parts:
        if part.kind == "level":
            conditions.append(f"{part.factor} = {part.pieces[0][1]}")
        elif part.kind not in ("average", "weighted"):
            text = _contrast(part, text, fit.blueprint.codings[part.factor], view)
    if conditions := [*conditions, *(f"{name} = 0" for name in meaning.at_zero)]:
        text = view("{what}, at {conditions}", what=text, conditions=", ".join(conditions))
    if averaged := [part.factor for part in meaning.parts if part.kind == "average"]:
        text = view("{what}, averaged equally over the levels of {factors}", what=text, factors=", ".join(averaged))
    if weighted := [part.factor for part in meaning.parts if part.kind == "weighted"]:
        text = view("{what}, weighting the levels of {factors} as shown", what=text, factors=", ".join(weighted))
    return text[0].upper() + text[1:] + "."


def _quantity(meaning: Meaning, y: str, view: View) -> str:
    names = [x.name for x in meaning.slopes]
    if not names:
        return view("the mean of {y}", y=y)
    if any(x.curve for x in meaning.slopes):
        return view("the weight of the column {x} in the curve of {y}", x=" × ".join(names), y=y)
    text = view("the slope of {y} on {x}", y=y, x=names[0])
    for name in names[1:]:
        text = view("the change, for one more unit of {x}, in {what}", x=name, what=text)
    return text


def _across_cells(meaning: Meaning, what: str, view: View) -> str:
    named = {*(part.factor for part in meaning.parts), *meaning.at_zero}
    cells = [", ".join(f"{f} = {level}" for f, level in cell.items() if f not in named) for _, cell in meaning.means]
    weights = [round(weight, 9) for weight, _ in meaning.means]
    if weights == [1]:
        return view("{what} in the cell ({cell})", what=what, cell=cells[0])
    if weights == [1, -1]:
        values = {"one": cells[0], "other": cells[1], "what": what}
        return view("the difference, between the cells ({one}) and ({other}), in {what}", **values)
    return view("the combination shown, over the cells that can be estimated, of {what}", what=what)


def _contrast(part: Part, what: str, coding: Coding, view: View) -> str:
    level, other = part.pieces[0][1], part.pieces[1][1]
    values = {"factor": part.factor, "level": AsIs(level), "other": AsIs(other), "what": what}
    if part.kind == "difference" and coding.scheme in ("treatment", "sas"):
        return view("the difference, between {factor} = {level} and the reference level {other}, in {what}", **values)
    if part.kind == "difference":
        return view("the difference, between {factor} = {level} and {factor} = {other}, in {what}", **values)
    if part.kind == "deviation":
        return view("the difference, between {factor} = {level} and the mean of all the levels, in {what}", **values)
    if part.kind == "helmert":
        return view(
            "1/{count} of the difference, between {factor} = {level} and the mean of the levels before it, in {what}",
            count=part.number + 1,
            **values,
        )
    if part.kind == "trend":
        return view(
            "the trend of degree {degree} across the levels of {factor} in {what}", degree=part.number, **values
        )
    return view("the comparison shown between the levels of {factor} in {what}", **values)


def model(result: Meanings, view: View) -> Document:
    fit, digits = result.fit, view.digits or 4
    document: Document = [Heading(view("Equation")), *_equations(result, digits, view), *_assumptions(result, view)]
    for label, coding in fit.blueprint.codings.items():
        contrasted = any(label in term.term and label not in term.indicators for term in fit.blueprint.layouts)
        document += ["", Heading(view("Coding of {factor}", factor=label)), *_coding(label, coding, contrasted, view)]
    document += ["", Heading(view("Meaning of the coefficients"))]
    estimates = r.cells(fit.solution.coef)
    for j, (name, meaning) in enumerate(zip(fit.blueprint.names, result.meanings)):
        head = view("{name}: {value}", name=f"{beta(j)}, {view.name(name)}", value=format_number(estimates[j], digits))
        document += [Heading(head), prose(in_words(meaning, fit, view), "    ")]
        document += [""] if meaning.kind == "aliased" else [Verbatim(equation(in_symbols(meaning, j, view))), ""]
    return [*document, *map(prose, _notes(result, view))]


def _equations(result: Meanings, digits: int, view: View) -> Document:
    fit = result.fit
    names = [
        " × ".join(name if level is None else f"[{name}={level}]" for name, level in column)
        for column in result.columns
    ]
    offsets = [(1.0, node.label) for node in fit.blueprint.spec.offsets]
    offsets += [(1.0, f"α[{node.label}]") for node in fit.terms.absorbed]
    symbols = [(1.0, f"{beta(j)} {name}".rstrip()) for j, name in enumerate(names)]
    numbers = [(value, name) for value, name in zip(r.cells(fit.solution.coef), names) if value is not None]
    lines = [
        f"{fit.response_name} = {signed_sum([*symbols, *offsets, (1.0, 'ε')], view)}",
        f"ŷ = {signed_sum([*numbers, *offsets], view, digits)}",
    ]
    return [Verbatim(equation(line)) for line in lines]


def _assumptions(result: Meanings, view: View) -> Document:
    errors = notes.errors_assumed(result.fit, view)
    indicated = any(level is not None for column in result.columns for _, level in column)
    return [errors, *[view("A condition in square brackets is 1 where it holds, and 0 elsewhere.")] * indicated]


def _coding(label: str, coding: Coding, contrasted: bool, view: View) -> Document:
    if not contrasted:
        return [view("One indicator for each level, with no reference level.")]
    reference = view("Indicators, with {level} as the reference level.", level=AsIs(coding.levels[coding.base]))
    sentence = {
        "sum": view("Sum contrasts: the effects of the levels add up to zero."),
        "helmert": view("Helmert contrasts: each level against those before it."),
        "poly": view("Orthogonal polynomials, which take the levels as equally spaced."),
        "custom": view("The given contrast matrix."),
    }.get(coding.scheme, reference)
    if len(coding.levels) > MOST_LEVELS:
        return [sentence]
    columns = [Column(label + name, values, kinds.DF) for name, values in zip(coding.suffixes, coding.matrix.T)]
    return [sentence, grid(view._replace(style="r", digits=None), Column("", coding.levels), *columns, digits=4)]


def _notes(result: Meanings, view: View) -> list[str]:
    fit = result.fit
    lines = [view("μ is the mean of {y}. Any variable that a line does not name is held fixed.", y=fit.response_name)]
    if any(level is None for meaning in result.meanings for _, cell in meaning.means for level in cell.values()):
        lines.append(view("A dot in the place of a level is the unweighted mean over the levels."))
    if fit.blueprint.spec.offsets:
        lines.append(view("Means and slopes are net of the offset, whose coefficient is fixed at 1."))
    if fit.absorbed:
        lines.append(view("Each α is the effect of an absorbed factor's level, so slopes are within those levels."))
    if result.tied:
        names = ", ".join(result.tied)
        lines.append(view("These come from shared data, so read their coefficients together: {names}.", names=names))
    if {"dates", "durations"} & {fit.blueprint.types.get(name) for name in (fit.response_name, *fit.terms.predictors)}:
        lines.append(view("A duration counts in days, and a date in days since 1 January 1970."))
    return lines + curve_note((x for meaning in result.meanings for x in meaning.slopes), view)
