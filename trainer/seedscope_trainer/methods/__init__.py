"""Classifiers, each a scikit-learn estimator."""
