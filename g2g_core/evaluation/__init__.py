"""Comparing files, reports on a project, and experiments."""
