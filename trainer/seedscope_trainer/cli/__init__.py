"""The `seedscope-trainer` command."""
