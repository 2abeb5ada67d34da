"""The French catalogue, keyed by the English phrase."""

FRENCH: dict[str, str] = {}
