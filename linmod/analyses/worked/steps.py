"""The layout of a worked computation: each quantity as its formula, then with the numbers, then as its value."""

from collections.abc import Callable, Iterator

import numpy as np

from linmod.analyses import notes
from linmod.analyses.explain.symbols import SUBSCRIPTS, beta
from linmod.analyses.worked.numbers import Computation, Excerpt, shown
from linmod.digits import format_number
from linmod.output import Column, Document, Heading, Verbatim, View, grid, prose, sas
from linmod.output.equations import Equation, Expression, Fraction, Matrix, Root

DIGITS, FIRST_TERMS = 6, 2


def layout(result: Computation, view: View) -> Document:
    work, fit = _Work(result, view), result.fit
    steps = [(view("The data"), work.data), (view("The normal equations"), work.normal_equations)]
    steps += [(view("The estimates"), work.estimates)]
    if result.excerpt:
        steps += [(view("Fitted values and residuals"), work.residuals)]
    if fit.df_residual:
        steps += [(view("The variance of the errors"), work.variance), (view("The standard errors"), work.errors)]
        steps += [(view("Student's tests"), work.t_tests)]
    if fit.df_residual and fit.df_model:
        steps += [(view("The share of variation explained"), work.r_squared), (view("The overall test"), work.f_test)]
    document: Document = [Heading(view("Least squares, step by step")), Verbatim(fit.terms.text)]
    for number, (title, step) in enumerate(steps, 1):
        document += ["", Heading(f"{number}. {title}")]
        document += [prose(block) if isinstance(block, str) else block for block in step()]
    closing = [view("Every step uses unrounded numbers, so one redone from these figures may end differently.")]
    if not fit.df_residual:
        closing.append(view("With n = p, no degree of freedom is left to estimate σ², so nothing can be tested."))
    return [*document, "", *map(prose, closing), *notes.on_search(fit, view)]


def _equal(*sides: Expression) -> Equation:
    return Equation(list(sides))


def _with_gap[T](items: list[T], count: int, gap: T) -> list[T]:
    """`items` are those that are shown, of `count`."""
    return items if len(items) == count else [*items[:-1], gap, items[-1]]


class _Work:
    def __init__(self, result: Computation, view: View) -> None:
        self.result, self.view, self.fit = result, view, result.fit
        self.n, self.p = self.fit.nobs, self.fit.rank
        self.columns = shown(self.p, result.size)
        self.positions = self.fit.solution.kept[self.columns]  # among all the coefficients, which numbers them
        self.w, self.w_i = ("W", "wᵢ ") if self.fit.blueprint.spec.weights else ("", "")
        self.xtx, self.xty = f"X′{self.w}X", f"X′{self.w}y"
        self.rss, self.tss = view("RSS"), view("TSS")
        self.std_errors = self.fit.std_errors[self.positions]
        self.coef = _denoised(self.fit.solution.coef[self.positions], self.std_errors)
        self.total = self.fit.model_ss + self.fit.rss

    def number(self, value: float) -> str:
        return format_number(float(value), self.view.digits or DIGITS).replace("Inf", "∞")

    def matrix(self, values: np.ndarray, height: int, width: int = 1) -> Matrix:
        """`values` are the entries that are shown, of a matrix of that height and width."""
        rows = [_with_gap(list(map(self.number, row)), width, "⋯") for row in values.reshape(len(values), -1)]
        return Matrix(_with_gap(rows, height, ["⋱" if cell == "⋯" else "⋮" for cell in rows[0]]))

    def square(self, values: np.ndarray) -> Matrix:
        return self.matrix(values[np.ix_(self.columns, self.columns)], self.p, self.p)

    @property
    def right_side(self) -> Matrix:
        return self.matrix(self.result.products[self.columns, -1], self.p)

    def design(self, rows: Excerpt) -> Matrix:
        return self.matrix(rows.x[:, self.columns], self.n, self.p)

    def sum_of_squares(self, square: Callable[[Excerpt, int], str]) -> list[Expression]:
        """Its first terms and its last, as one side of an equation; or no side, without the rows."""
        if (rows := self.result.excerpt) is None:
            return []
        terms = []
        for i in [*range(min(len(rows.y) - 1, FIRST_TERMS)), -1]:
            weight = "" if rows.weights is None else f"{self.number(rows.weights[i])} × "
            terms.append(f"{weight}({square(rows, i)})²")
        return [" + ".join(_with_gap(terms, self.n, "⋯"))]

    def each(self) -> Iterator[tuple[int, str]]:
        """For each coefficient that is shown: its place among those, and its subscript."""
        return enumerate(str(j).translate(SUBSCRIPTS) for j in self.positions)

    def data(self) -> Document:
        view, rows = self.view, self.result.excerpt
        symbols = _with_gap(list(map(beta, self.positions)), self.p, "⋮")
        names = _with_gap([self.result.names[k] for k in self.columns], self.p, "⋮")
        legend = grid(view, Column(view("Coefficient"), symbols), Column(view("Column of X"), names))
        sizes = {"n": self.n, "p": self.p}
        model = view("The model is y = Xβ + ε. X has n = {n} {n:row|rows} and p = {p} {p:column|columns}.", **sizes)
        document: Document = [model, "", legend, "", *_remarks(self.result, view), ""]
        if rows is None:
            return [*document, view("The rows are not shown: the model was fitted in chunks, or loaded.")]
        document += [_equal("y", self.matrix(rows.y, self.n)), _equal("X", self.design(rows))]
        if rows.weights is not None:
            document.append(_equal("w", self.matrix(rows.weights, self.n)))
        return document

    def normal_equations(self) -> Document:
        return [
            self.view("The sum of squares is least where these hold:"),
            _equal(f"{self.xtx} β̂", self.xty),
            _equal(self.xtx, self.square(self.result.products)),
            _equal(self.xty, self.right_side),
        ]

    def estimates(self) -> Document:
        inverse, name = self.square(self.result.inverse), f"({self.xtx})⁻¹"
        solved = _equal("β̂", f"{name} {self.xty}", [inverse, self.right_side], self.matrix(self.coef, self.p))
        return [_equal(name, inverse), solved]

    def residuals(self) -> Document:
        rows = self.result.excerpt
        assert rows is not None
        y = self.matrix(rows.y, self.n)
        fitted = self.matrix(_denoised(rows.y - rows.residuals, self.fit.sigma), self.n)
        residuals = self.matrix(_denoised(rows.residuals, self.fit.sigma), self.n)
        hat = f"H = X({self.xtx})⁻¹X′{self.w}"
        return [
            _equal("ŷ", "X β̂", [self.design(rows), self.matrix(self.coef, self.p)], fitted),
            _equal("e", "y − ŷ", [y, "−", fitted], residuals),
            self.view("In one step, ŷ = Hy, with the hat matrix {hat}.", hat=hat),
        ]

    def variance(self) -> Document:
        rss, mse = self.number(self.fit.rss), self.number(self.fit.mse)
        terms = self.sum_of_squares(lambda rows, i: self.number(_denoised(rows.residuals, self.fit.sigma)[i]))
        return [
            self.view("The residual sum of squares, RSS, has n − p degrees of freedom."),
            _equal(self.rss, f"∑ {self.w_i}eᵢ²", *terms, rss),
            _equal("σ̂²", Fraction(self.rss, "n − p"), Fraction(rss, f"{self.n} − {self.p}"), mse),
            _equal("σ̂", Root(mse), self.number(self.fit.sigma)),
        ]

    def errors(self) -> Document:
        view, covariance, k = self.view, self.result.covariance, self.columns
        if covariance is None:
            document: Document = [view("The cⱼⱼ are the diagonal of {inverse}.", inverse=f"({self.xtx})⁻¹")]
            formula, factor, diagonal = "σ̂² c", f"{self.number(self.fit.mse)} × ", self.result.inverse.diagonal()[k]
        else:
            document = [*notes.covariance_used(self.fit, view)[1:], _equal("V", self.square(covariance))]
            formula, factor, diagonal = "V", "", covariance.diagonal()[k]
        for i, j in self.each():
            inside, error = factor + self.number(diagonal[i]), self.number(self.std_errors[i])
            document.append(_equal(f"σ̂(β̂{j})", Root(f"{formula}{j}{j}"), Root(inside), error))
        return document

    def t_tests(self) -> Document:
        df, summary = format_number(self.fit.covariance.df), self.result.summary
        t, p = _denoised(summary.t[self.positions], 1.0), summary.p[self.positions]
        document: Document = [self.view("If βⱼ = 0, then tⱼ follows Student's law T on {df} df.", df=df)]
        for i, j in self.each():
            numbers = Fraction(self.number(self.coef[i]), self.number(self.std_errors[i]))
            document.append(_equal(f"t{j}", Fraction(f"β̂{j}", f"σ̂(β̂{j})"), numbers, self.number(t[i])))
        document.append(self.view("The p-value is the chance of a statistic at least as far from zero."))
        for i, j in self.each():
            tails = f"2 P(T > {self.number(abs(t[i]))})"
            document.append(_equal(f"p{j}", f"2 P(T > |t{j}|)", tails, self.number(p[i])))
        return document

    def r_squared(self) -> Document:
        view, fit = self.view, self.fit
        rss, tss, r2 = self.number(fit.rss), self.number(self.total), self.number(fit.r_squared)
        if fit.terms.intercept:
            mean = self.number(fit.y_mean)
            about: Document = [view("The total sum of squares, TSS, is taken about the mean."), _equal("ȳ", mean)]
            less = f" + {mean[1:]}" if mean.startswith("-") else f" − {mean}"
            formula, df = f"∑ {self.w_i}(yᵢ − ȳ)²", " − 1"
        else:
            about = [view("Without an intercept, the total sum of squares, TSS, is taken about zero.")]
            less, formula, df = "", f"∑ {self.w_i}yᵢ²", ""
        terms = self.sum_of_squares(lambda rows, i: self.number(rows.y[i]) + less)
        adjusted: list[Expression] = [
            ["1 − (1 − R²)", Fraction(f"n{df}", "n − p")],
            [f"1 − (1 − {r2}) ×", Fraction(f"{self.n}{df}", f"{self.n} − {self.p}")],
        ]
        return [
            *about,
            _equal(self.tss, formula, *terms, tss),
            _equal("R²", ["1 −", Fraction(self.rss, self.tss)], ["1 −", Fraction(rss, tss)], r2),
            view("The adjusted R² allows for the number of coefficients."),
            _equal("R̄²", *adjusted, self.number(fit.adj_r_squared)),
        ]

    def f_test(self) -> Document:
        view, fit, summary = self.view, self.fit, self.result.summary
        q, df, f = fit.df_slopes, format_number(fit.covariance.df), self.number(summary.f)
        law = view("If all the slopes are zero (q = {q}), then F follows Fisher's law on {q} and {df} df.", q=q, df=df)
        if self.result.covariance is None:
            rss, tss = self.number(fit.rss), self.number(self.total)
            formula = Fraction(f"({self.tss} − {self.rss}) / q", f"{self.rss} / (n − p)")
            numbers = Fraction(f"({tss} − {rss}) / {q}", f"{rss} / {df}")
            document: Document = [law, _equal("F", formula, numbers, f)]
        else:
            wald = view("It is Wald's, where b holds the slopes and U is their part of V.")
            numbers = Fraction(self.number(summary.f * q), str(q))
            document = [law, wald, _equal("F", Fraction("b′U⁻¹b", "q"), numbers, f)]
        return [*document, view("Its p-value is:"), _equal(f"P(F > {f})", self.number(summary.f_p))]


def _denoised(values: np.ndarray, scales: np.ndarray | float) -> np.ndarray:
    return np.array(sas.denoised(values, np.broadcast_to(scales, values.shape)))


def _remarks(result: Computation, view: View) -> Document:
    fit, spec = result.fit, result.fit.blueprint.spec
    if spec.offsets:
        offsets = ", ".join(node.label for node in spec.offsets)
        lines: Document = [view("y is {y} less the offset, {names}.", y=fit.response_name, names=offsets)]
    else:
        lines = [view("y is {y}.", y=fit.response_name)]
    if spec.weights:
        lines.append(view("W is the diagonal matrix of the weights w, which are {name}.", name=spec.weights.label))
    if left_out := fit.dropped + fit.weightless:
        lines.append(view("Rows left out for a missing value or a weight of zero: {count}.", count=left_out))
    lines += notes.aliased([fit.blueprint.names[j] for j in np.flatnonzero(fit.solution.aliased)], view)
    if max(fit.rank, fit.nobs if result.excerpt else 0) > result.size:
        lines.append(view("Dots stand for rows and coefficients that are not shown."))
    return lines
