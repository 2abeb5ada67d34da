"""A fit, and the engines on which every analysis is built."""
