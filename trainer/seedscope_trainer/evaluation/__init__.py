"""How a model does on dishes that it has not seen."""
