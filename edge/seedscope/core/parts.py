"""What the sections of the rig file are made of."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

Pin = Annotated[int, Field(ge=2, le=27)]
"""In GPIO numbering. 0 and 1 belong to the board."""


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
