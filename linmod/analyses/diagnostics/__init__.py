"""Whether a fit can be trusted. Each file has one call of the model, with its numbers and its table."""
