"""The layouts of raw means and of the tests of their variances."""

from linmod.analyses.raw_means.homogeneity import VarianceTests
from linmod.analyses.raw_means.numbers import Groups
from linmod.output import Column, Document, Phrase, View, kinds, sas, titled


def groups(result: Groups, view: View) -> Document:
    rows = result.rows
    levels = [
        Column(view("Level of\n{name}", name=name) if view.is_sas else name, own, kinds.LEVEL)
        for name, own in result.labels.items()
    ]
    columns = [
        Column(Phrase("n", "N"), rows["n"], kinds.COUNT),
        Column(Phrase("mean", "Mean"), rows["mean"], kinds.beside_errors(rows["sd"].to_numpy(), view, ".")),
        Column(Phrase("sd", "Std Dev"), rows["sd"], kinds.VALUE),
    ]
    document = titled(view, view("Means of {name}", name=result.fit.response_name), *levels, *columns)
    if len(result.fit.terms.terms) > 1:
        document.append(view("These means are not adjusted for the other terms: lsmeans() gives those that are."))
    return document


def homogeneity(result: VarianceTests, view: View) -> Document:
    rows, source = result.rows, result.groups
    columns = [
        Column(Phrase("", "Test"), ["Brown-Forsythe", "Bartlett", "Welch"]),
        Column(view("H0"), [view("equal variances"), view("equal variances"), view("equal means")]),
        Column("", ["F", "χ²", "F"], kinds.TEXT),
        Column(Phrase("statistic", "Value"), rows["statistic"], kinds.STATISTIC),
        Column(Phrase("df1", "DF"), rows["df"], kinds.COUNT),
        Column(Phrase("df2", "Den DF"), rows["df_error"], kinds.ANY_DF._replace(sas=_welch_df)),
        Column(Phrase("p.value", "p Value"), rows["p"], kinds.P),
    ]
    names = {"name": source.fit.response_name, "effect": "*".join(source.effect)}
    document = titled(view, view("Homogeneity of the variance of {name} across {effect}", **names), *columns)
    document.append(view("All need independent rows, and Bartlett's normal errors. Welch's allows unequal variances."))
    if not set(source.fit.terms.predictors) <= set(source.effect.values()):
        document.append(view("These are one-way tests, which ignore the model's other variables."))
    return document


def _welch_df(values: list[float]) -> list[str]:
    return [sas.fixed([value], 4 if value % 1 else 0)[0] for value in values]
