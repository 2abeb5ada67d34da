import formulaic


def model_matrix(frame, formula):
    return lambda: formulaic.model_matrix(formula, frame).to_numpy()[0]
