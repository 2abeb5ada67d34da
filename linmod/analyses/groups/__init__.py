"""`lm_by`: one regression for each group of rows."""
