"""Reading users' tables. Start at `reader.py`."""
