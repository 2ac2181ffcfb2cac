"""A round trains the committee and converts the corpus again. Start with `steps`, which has its steps in order."""
