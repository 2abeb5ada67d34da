"""Tests, intervals and tables of a fit."""
