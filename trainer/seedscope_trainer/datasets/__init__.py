"""Labelled seeds, from the formats that users keep them in."""
