"""Purity, grade, size and weight of a lot of dry seed, and whether it passes."""
