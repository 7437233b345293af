"""Labelled data in, a model or its scores out: what the command calls."""
