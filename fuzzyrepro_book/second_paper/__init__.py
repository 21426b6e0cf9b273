"""The second paper's experiments: its problems, repeated runs, timing runs and their figures."""
