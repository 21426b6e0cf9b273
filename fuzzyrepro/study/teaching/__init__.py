"""The self-check of the labs."""
