"""`explain()` on a summary or a test: the hypotheses, the law, the rejection region and the conclusion."""
