"""A model's methods."""

from linmod.model.base import BaseModel


class Selection(BaseModel):
    pass
