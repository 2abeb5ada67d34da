"""`effect`: the prediction against one or two variables, with the others held fixed."""
