"""Whether a fit can be trusted: its residuals, its influential rows and its design."""
