"""The lectures' slides and the student pack."""
