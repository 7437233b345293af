"""Named measurements of a seed, defined once for training and scoring."""

FEATURE_VERSION = 1
"""Changes whenever a feature or the cutting of a patch does, since models depend on both."""
