"""Fits, validates and exports the models that Seedscope runs."""
