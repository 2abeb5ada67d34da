site_name: linmod
theme: readthedocs
exclude_docs: |
  *.py
  __pycache__/
validation:
  omitted_files: warn
  anchors: warn
nav:
  - index.md
  - Fitting: [fitting.md, formulas.md, data.md, absorbed.md, large-data.md]
  - Inference: [sas.md, hypotheses.md, lsmeans.md, diagnostics.md]
  - When the assumptions fail: [remedies.md, estimators.md, resampling.md]
  - Experiments: [experiments.md, statements.md, responses.md]
  - Model choice: [selection.md, validation.md, shrinkage.md, components.md]
  - Beyond the notebook: [paper.md, saving.md, scikit-learn.md]
  - The classroom: [plots.md, notebooks.md, teaching.md]
  - Reference: [reference.md, from-r-and-sas.md, differences.md, speed.md, architecture.md]
