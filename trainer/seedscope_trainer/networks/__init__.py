"""The two shipped networks and their simulated training data. Needs the `networks` extra."""
