"""Typed tables, the two styles, a writer for each format, and the canvas. It knows no statistics.

An analysis takes what it needs from here.
"""

from linmod.output.document import Document, Grid, Heading, Verbatim, few, prose
from linmod.output.options import Display, make_view
from linmod.output.report import Displayable, Floats, Plots, Plottable, Report, plots_of
from linmod.output.tables import Column, grid, heading, legend, subheading, table, titled
from linmod.output.view import AsIs, DecimalMark, Language, Phrase, View
