"""The demos, by subject. Those that draw more than curves and histograms have a `_plots` file beside them."""
