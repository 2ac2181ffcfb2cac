"""Sentences, graphs and guidelines. Imports nothing else of ours."""
