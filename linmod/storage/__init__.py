"""The saved model. `docs/architecture.md` describes what these files read and write."""
