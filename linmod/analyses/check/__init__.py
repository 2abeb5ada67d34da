"""`fit.check()`: the tests of the assumptions, each read in a sentence."""
