"""The saved model. `docs/saved-format.md` describes what these files read and write."""
