"""Rendered germination tests with exact truth."""
