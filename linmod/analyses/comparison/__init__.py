"""`compare`: models side by side, as the table of a paper."""
