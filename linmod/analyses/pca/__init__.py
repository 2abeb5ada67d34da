"""`linmod.pca`: the principal components of a correlation or covariance matrix."""
