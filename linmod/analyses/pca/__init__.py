"""`linmod.pca`: the principal components of a correlation matrix."""
