"""Photos in, results and reports out: what every interface calls."""
