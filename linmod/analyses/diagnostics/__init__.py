"""Whether a fit can be trusted. Each file has one subject, with its numbers and any table."""
