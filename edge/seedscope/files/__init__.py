"""Photos, times and tables as users bring them."""
