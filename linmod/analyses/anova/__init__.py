"""Analysis of variance, term by term or between nested models, and what each of its F tests."""
