"""Least squares on arrays: rows to a triangle, and a triangle to a solution."""
