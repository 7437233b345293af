"""The `seedscope` command."""
