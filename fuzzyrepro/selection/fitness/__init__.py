"""The fitness of a selection, in `rule_selection.py`, and the fast path that computes it."""
