"""`cross_validate` and `split`: how well a model predicts rows that it never saw."""
