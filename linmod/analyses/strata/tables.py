"""The layouts of a model with strata: R's `print` and `summary` of an `aov`, and the tests of sphericity."""

from linmod.analyses import layouts, notes
from linmod.analyses.anova.numbers import TermTests
from linmod.analyses.strata.numbers import Stratified, StratumTests
from linmod.analyses.strata.sphericity import Corrections
from linmod.output import Column, Document, Heading, Phrase, View, few, kinds, table, titled

DIGITS = 4  # R's, for these tables


def model(source: Stratified, view: View) -> Document:
    """What each stratum holds."""
    terms, strata = source.blueprint.terms, source.strata
    columns = [
        Column(Phrase("", "Stratum"), _names(source, view)),
        Column(view("Units"), [stratum.count for stratum in strata], kinds.COUNT),
        Column(Phrase("Res.Df", "Error DF"), [stratum.fit.df_residual for stratum in strata], kinds.COUNT),
        Column(view("Root MSE"), [stratum.fit.sigma for stratum in strata], kinds.VALUE),
        Column(view("Terms"), [few([terms.labels[i] for i in stratum.owners]) for stratum in strata]),
    ]
    document = layouts.call(source.blueprint.spec, view, "aov") + titled(view, view("Strata"), *columns)
    return document + _dropped(source, view)[1:]


def summary(result: StratumTests, view: View) -> Document:
    document: Document = []
    if view.is_sas:
        document = layouts.procedure(view("The GLM Procedure"), result.source.blueprint.spec, view)[:-1]
    for name, tests in zip(_names(result.source, view), result.tables):
        title = view("Error: {name}", name=name.replace(":", "*") if view.is_sas else name)
        document += ["", Heading(title, centred=view.is_sas), *[""] * view.is_sas, *_stratum(tests, view)]
    if result.type > 1:
        document += ["", view("The sums of squares are of type {type}.", type="I" * result.type)]
    return document + (_dropped(result.source, view) if view.is_sas else [])  # R's summary is silent on them


def _names(source: Stratified, view: View) -> list[str]:
    *upper, last = (stratum.name for stratum in source.strata)
    return [*upper, notes.stratum(last, view)]


def _dropped(source: Stratified, view: View) -> Document:
    count = source.strata[0].fit.dropped
    return ["", view("Rows left out for missing values: {count}", count=count)] if count else []


def _stratum(tests: TermTests, view: View) -> Document:
    """Without residuals there is no test, and R leaves its columns out."""
    fit = tests.fit
    names = [term.replace(":", "*") for term in tests.terms] if view.is_sas else list(tests.terms)
    df, sum_sq, mean_sq = tests.df.tolist(), tests.sum_sq.tolist(), tests.mean_sq.tolist()
    if fit.df_residual:
        names.append(view(Phrase("Residuals", "Error")))
        df, sum_sq, mean_sq = [*df, fit.df_residual], [*sum_sq, fit.rss], [*mean_sq, fit.mse]
    # Balanced data often fall exactly halfway between two printed values, where rounding noise must not decide.
    sum_sq, mean_sq = ([float(f"{value:.12g}") for value in values] for values in (sum_sq, mean_sq))
    columns = [
        Column(layouts.SOURCE, names),
        Column(layouts.DF, df, kinds.DF),
        Column(Phrase("Sum Sq", "Sum of\nSquares"), sum_sq, kinds.SHARED_SUM_SQ),
        Column(Phrase("Mean Sq", "Mean Square"), mean_sq, kinds.SHARED_SUM_SQ),
    ]
    if fit.df_residual:
        columns += layouts.f_test([*tests.f.tolist(), None], [*tests.p.tolist(), None])
    return table(view, *columns, digits=DIGITS)


def sphericity(result: Corrections, view: View) -> Document:
    rows, tests = result.rows, result.tests
    if not len(rows):
        return [view("No term varies within subjects on more than 1 degree of freedom, so sphericity holds.")]
    names = Column(layouts.SOURCE, [term.replace(":", "*") if view.is_sas else term for term in rows.index])
    mauchly = [Column("W", rows["w"], kinds.ESTIMATE), Column(Phrase("p.value", "Pr > ChiSq"), rows["p"], kinds.P)]
    corrected = [
        Column(Phrase("df1", "DF"), tests["df"], kinds.COUNT),
        Column(Phrase("df2", "Den DF"), tests["df_error"], kinds.COUNT),
        Column(layouts.F_VALUE, tests["f"], kinds.STATISTIC),
        Column(Phrase("p.value", "Pr > F"), tests["p"], kinds.P),
        Column(Phrase("GG eps", "G-G\nEpsilon"), rows["gg"], kinds.SHARE),
        Column(Phrase("p.GG", "G-G\nPr > F"), rows["p_gg"], kinds.P),
        Column(Phrase("HF eps", "H-F-L\nEpsilon"), rows["hf"], kinds.SHARE),
        Column(Phrase("p.HF", "H-F-L\nPr > F"), rows["p_hf"], kinds.P),
    ]
    document = titled(view, view("Mauchly Tests for Sphericity"), names, *mauchly, digits=DIGITS)
    document += titled(view, view("Greenhouse-Geisser and Huynh-Feldt Corrections"), names, *corrected, digits=DIGITS)
    document.append(view("The sums of squares are of type {type}.", type="I" * result.type))
    if (rows["hf"] > 1).any():
        document.append(view("An epsilon above 1 is taken as 1."))
    if rows["w"].isna().any():
        document.append(view("Mauchly's test needs more subjects than measures, and measures that vary."))
    return document
