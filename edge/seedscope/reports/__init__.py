"""CSV files, figures and pages."""
