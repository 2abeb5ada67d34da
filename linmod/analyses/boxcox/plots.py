"""The plot of Box and Cox's profile likelihood."""

import numpy as np
from scipy import special

from linmod.analyses.boxcox.numbers import Powers
from linmod.output.plots import marks
from linmod.output.plots.canvas import Canvas
from linmod.output.plots.marks import BLUE, GREY, RED


def profile(result: Powers, canvas: Canvas) -> None:
    """Over three times the interval; and out to the powers 0 and 1 unless it would then be too narrow to see."""
    ax, view = canvas.one(), canvas.view
    low, high = np.clip(result.interval, result.power - 50, result.power + 50)
    width = max(high - low, 1e-3)
    landmarks = [
        power + side * width / 5 for power in (0, 1) for side in (-1, 1) if abs(power - result.power) < 4 * width
    ]
    ends = [low - width, high + width, *landmarks]
    powers = np.union1d(np.linspace(min(ends), max(ends), 61), [low, result.power, high])
    ax.plot(powers, result._curve(powers), color=BLUE)
    percent = f"{100 * result.level:g}"
    ax.axvspan(low, high, color=BLUE, alpha=0.12, linewidth=0, label=view("{level}% confidence", level=percent))
    ax.axhline(-float(special.chdtri(1, 1 - result.level)) / 2, color=GREY, linewidth=0.8, linestyle="--")
    ax.plot(result.power, 0, "o", color=BLUE, label=view("Maximum: {power}", power=f"{result.power:.3g}"))
    ax.axvline(result.rounded, color=RED, linewidth=1, label=view("Rounded: {power}", power=f"{result.rounded:.4g}"))
    marks.legend(ax)
    title = view("Box-Cox transformation of {name}", name=result.fit.response_name)
    marks.describe(ax, title, view("Power"), view("Log-likelihood, less its maximum"))
