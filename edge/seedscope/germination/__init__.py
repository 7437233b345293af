"""Seed histories, calls, curves and indices."""
