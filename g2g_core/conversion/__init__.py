"""Preparing a parallel set, and converting with or without a project."""
