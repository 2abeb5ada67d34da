"""The solver of each method, on arrays."""
