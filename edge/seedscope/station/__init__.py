"""The running instrument: its tests, schedule, scoring, models and self-test."""
