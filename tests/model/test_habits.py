"""A name from statsmodels or R is an error that gives ours, and ours works."""

import re

import pytest

import linmod
from linmod import lm
from linmod.habits import OURS


def test_each_hint_is_code_that_runs(d, tmp_path):
    fit, path = lm("y ~ x + g", d.assign(g=d.a)), linmod.ridge("y ~ x", d)
    for theirs, ours in OURS.items():
        owner = next(own for own in (fit, fit.summary(), path) if hasattr(own, re.match(r"\w+", ours)[0]))
        with pytest.raises(AttributeError, match="In linmod") as caught:
            getattr(owner, theirs)
        assert f".{ours}" in str(caught.value)
        eval(f"owner.{ours}", {"owner": owner, "new": d.assign(g=d.a), "path": tmp_path / "file", "value": 1})


def test_other_kinds_of_model(d):
    with pytest.raises(AttributeError, match=r"\.coef"):
        _ = linmod.lasso("y ~ x", d).at(0.1).params
    with pytest.raises(AttributeError, match=r"fit\['y'\]\.confint"):
        _ = lm("cbind(y, z) ~ x", d).conf_int
    with pytest.raises(AttributeError, match=r"\.to_frame\(\)"):
        _ = lm("y ~ x", d).summary().coefficients
    with pytest.raises(AttributeError, match="fitted already"):
        lm("y ~ x", d).fit()
    with pytest.raises(AttributeError, match=r"lm\('y ~ x'"):
        _ = linmod.ols
    with pytest.raises(AttributeError, match=r"has no 'nothing'\.$"):
        _ = lm("y ~ x", d).nothing


def test_a_property_that_refuses_keeps_its_reason(d):
    with pytest.raises(AttributeError, match="Only a model fitted by gls"):
        _ = lm("y ~ x", d).rho
