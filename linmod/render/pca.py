"""The layout of a principal component analysis."""

from typing import TYPE_CHECKING

from linmod.output import Document, View, sas
from linmod.render.shrinkage import MOST_ROWS, styled, titled

if TYPE_CHECKING:
    from linmod.shrinkage.pca import PCA

MOST_COMPONENTS = 10


def summary(result: PCA, view: View) -> Document:
    frame, correlations = result.to_frame(), result.correlations
    decimals = 2 if view.digits is None else view.digits
    shares = [
        (view("Number"), [str(i + 1) for i in range(len(frame))]),
        (view("Eigenvalue"), sas.fixed(frame["eigenvalue"], decimals + 2)),
        (view("Percent"), sas.fixed(frame["percent"], decimals)),
        (view("Cumulative Percent"), sas.fixed(frame["cumulative_percent"], decimals)),
    ]
    document = titled(view("Eigenvalues of the Correlation Matrix"), styled(shares, view, "r"), view)
    active = len(correlations) - len(result.supplementary)
    parts = {
        view("Variable-factor correlations"): correlations.iloc[: min(active, MOST_ROWS), :MOST_COMPONENTS],
        view("Supplementary variables"): correlations.iloc[active:, :MOST_COMPONENTS],
    }
    for title, part in parts.items():
        if len(part):
            columns = [(label, sas.fixed(part[label], decimals)) for label in part]
            document += titled(title, styled([("", list(part.index)), *columns], view), view)
    if active > MOST_ROWS or len(frame) > MOST_COMPONENTS:
        document += [view("These are the first correlations only: .correlations has them all."), ""]
    return document[:-1]
