"""R's formula language: from text to terms, to evaluated variables, to a design."""
