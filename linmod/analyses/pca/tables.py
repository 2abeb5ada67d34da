"""The layout of a principal component analysis."""

from linmod.analyses.pca.numbers import PrincipalComponents
from linmod.analyses.shrinkage.tables import MOST_ROWS
from linmod.output import Column, Document, View, kinds, titled

MOST_COMPONENTS = 10


def summary(result: PrincipalComponents, view: View) -> Document:
    frame, correlations = result.to_frame(), result.correlations
    decimals = 2 if view.digits is None else view.digits
    title, eigenvalue = view("Eigenvalues of the Correlation Matrix"), kinds.fixed(decimals + 2)
    if not result.scale:  # variances can be of any size
        title, eigenvalue = view("Eigenvalues of the Covariance Matrix"), kinds.VALUE
    shares = [
        Column(view("Number"), range(1, len(frame) + 1), kinds.TEXT),
        Column(view("Eigenvalue"), frame["eigenvalue"], eigenvalue),
        Column(view("Percent"), frame["percent"], kinds.fixed(decimals)),
        Column(view("Cumulative Percent"), frame["cumulative_percent"], kinds.fixed(decimals)),
    ]
    document = titled(view, title, *shares)
    active = len(correlations) - len(result.supplementary)
    parts = {
        view("Variable-factor correlations"): correlations.iloc[: min(active, MOST_ROWS), :MOST_COMPONENTS],
        view("Supplementary variables"): correlations.iloc[active:, :MOST_COMPONENTS],
    }
    for title, part in parts.items():
        if len(part):
            columns = [
                Column(view("PC{number}", number=number), part[label], kinds.fixed(decimals))
                for number, label in enumerate(part.columns, 1)
            ]
            document += titled(view, title, Column("", part.index), *columns)
    if active > MOST_ROWS or len(frame) > MOST_COMPONENTS:
        document += [view("These are the first correlations only: .correlations has them all."), ""]
    return document[:-1]
