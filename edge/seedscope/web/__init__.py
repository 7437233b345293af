"""The instrument's pages."""
