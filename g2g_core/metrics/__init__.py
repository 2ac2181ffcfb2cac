"""Scores against gold, and agreement between analyses."""
