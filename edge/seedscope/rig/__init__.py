"""The camera, lights and gates of a Raspberry Pi, and their calibration."""
