"""The book's live figures. Each module prepares a recording for its script in book/_live."""
