"""The first paper's experiments: its claims, figures and tables."""
