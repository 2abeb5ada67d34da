site_name: linmod
site_description: R's lm for Python, with R's or SAS's printed tables.
use_directory_urls: false  # so that site/index.html can be read from the disk
theme:
  name: material
  font: false  # which would come from another host
  icon:
    logo: material/chart-scatter-plot
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight, toc.follow]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      toggle: {icon: material/weather-night, name: Dark theme}
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      toggle: {icon: material/weather-sunny, name: Light theme}
extra_css: [theme/manual.css]
hooks: [docs/theme/hooks.py]
markdown_extensions:
  - attr_list
  - toc: {permalink: true}
  - pymdownx.arithmatex: {generic: true, inline_syntax: [dollar], block_syntax: [dollar]}
  - pymdownx.highlight: {pygments_lang_class: true}
  - pymdownx.superfences
exclude_docs: |
  *.py
  __pycache__/
validation:
  omitted_files: warn
  anchors: warn
nav:
  - Start here: index.md
  - Fitting: [fitting.md, formulas.md, data.md]
  - Inference: [hypotheses.md, sas.md, lsmeans.md]
  - Checking a model: [diagnostics.md, remedies.md, estimators.md, resampling.md]
  - Model choice: [selection.md, validation.md, shrinkage.md, components.md]
  - Experiments: [experiments.md, statements.md, responses.md]
  - The classroom: [courses.md, teaching.md, demos.md, plots.md, french.md, notebooks.md]
  - Beyond the course: [paper.md, saving.md, absorbed.md, large-data.md, queries.md, scikit-learn.md]
  - Reference: [reference.md, from-r-and-sas.md, differences.md, speed.md, architecture.md]
