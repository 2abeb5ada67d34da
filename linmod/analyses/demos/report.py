"""What a demo returns."""

from linmod.analyses.demos import tables
from linmod.analyses.demos.numbers import Simulation
from linmod.output import Plots, Plottable, Report
lazy from linmod.analyses.demos import plots


class Demo(Simulation, Report, Plottable):
    """Simulated figures beside those that theory gives. `draws` has a row for each replication."""

    _layout = tables.demo

    def _plots(self) -> Plots:
        return plots.offered(self)
