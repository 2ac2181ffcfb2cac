"""A round trains the committee and converts the corpus again. `steps` has its steps in order."""
