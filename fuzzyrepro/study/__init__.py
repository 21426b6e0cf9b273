"""For a study of your own: repeated runs, verdicts on claims, figures and chapters."""
