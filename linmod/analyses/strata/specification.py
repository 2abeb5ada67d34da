"""From a call of `aov` to its rows, and the units of each term of its `Error()`."""

from dataclasses import replace
from typing import Any

from linmod.analyses.strata.units import Units, check_balance
from linmod.errors import DataError, LinmodError
from linmod.fit import Sample, learn
from linmod.fit.sample import require_response
from linmod.formula.borrowed import Formula, formula_text
from linmod.formula.spec import FitOptions, specify
from linmod.formula.syntax import Node
from linmod.formula.terms import Terms, read_terms, refuse_absorbed
from linmod.formula.values import Matrix, categories
from linmod.frames.factor import Factor
from linmod.frames.partitions import as_partitions
from linmod.frames.source import Source

MAX_ERROR_TERMS = 128


def has_error_term(formula: Formula) -> bool:
    return any(map(_is_error, read_terms(formula).variables.values()))


def _is_error(node: Node) -> bool:
    return node.kind == "call" and node.value == "Error"


def specify_strata(formula: Formula, data: Any, options: FitOptions) -> tuple[Sample, list[Units]]:
    if as_partitions(data):
        raise DataError("Error() needs every row in memory. Pass a frame, not chunks.")
    if options.get("weights") is not None:
        raise LinmodError("A model with Error() takes no weights, as in R: its strata need rows of equal variance.")
    written = _error_terms(read_terms(formula))
    reserved = [name for node in written.variables.values() for name in node.names()]
    spec, source = specify(formula_text(formula), Source(data, held=True), reserved=reserved, **options)
    require_response(spec)
    refuse_absorbed(terms := spec.terms, "Error()")
    if spec.contrasts is None and not any(node.value == "C" for node in terms.variables.values() if node.args):
        spec = replace(spec, contrasts="sum")  # no coefficient is shown, and these keep each term within its stratum
    # As variables that no term uses, those of Error() still decide which rows are complete.
    variables = {label: node for label, node in terms.variables.items() if not _is_error(node)} | written.variables
    fixed = tuple(term for term in terms.terms if variables.keys() >= set(term))
    sample = learn(replace(spec, terms=replace(terms, terms=fixed, variables=variables)), source)
    factors = {label: _labels(sample, label) for label in written.predictors}
    n = sample.problem.nobs
    units = [Units.of(":".join(term), {label: factors[label] for label in term}, n) for term in written.terms]
    check_balance(units, model_factors(sample))
    return sample, units


def model_factors(sample: Sample) -> dict[str, Factor]:
    """On the rows of the fit."""
    return {label: _used(sample, categories(sample.values[label])) for label in sample.blueprint.codings}


def _used(sample: Sample, factor: Factor) -> Factor:
    return replace(factor, codes=factor.codes[sample.problem.used_rows])


def _error_terms(terms: Terms) -> Terms:
    node, *others = filter(_is_error, terms.variables.values())
    if others or [term for term in terms.terms if node.label in term] != [(node.label,)]:
        raise (others or [node])[0].error("A formula has one Error(), as a term of its own: y ~ a + Error(block/plot).")
    found = read_terms(f"~ {node.args[0].label}") if len(node.args) == 1 and "." not in node.names() else None
    if not found or not found.terms or not found.intercept:
        raise node.error("Error() takes the blocks or subjects, as in Error(block) or Error(subject/(a*b)).")
    if len(found.terms) > MAX_ERROR_TERMS:
        raise node.error(f"Error() has {len(found.terms):,} terms, and the limit is {MAX_ERROR_TERMS}.")
    return found


def _labels(sample: Sample, label: str) -> Factor:
    """Numbers in Error() are labels, unless the model also takes them as a measure, which would be ambiguous."""
    value = sample.frame.values[label]
    if isinstance(value, Matrix) or (label in sample.values and label not in sample.blueprint.codings):
        raise sample.blueprint.terms.variables[label].error(
            f"{label} is numeric in the model, but Error() takes factors. To compare its levels, write "
            f"factor({label}) in both places. To keep it as a covariate, take it out of Error()."
        )
    return _used(sample, categories(value))
