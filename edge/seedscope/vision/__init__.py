"""Arrays in, arrays out: light, dishes, seeds, alignment and radicles."""
