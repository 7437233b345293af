"""Errors, flags, units and array types that every layer shares."""
