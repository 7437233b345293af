"""Following seeds on a belt, judging them, and timing the gates."""
