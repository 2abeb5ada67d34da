"""A model's display, plots, explanation and simulation."""

from linmod.model.base import BaseModel
from linmod.render.report import Displayable


class Classroom(BaseModel, Displayable):
    pass
