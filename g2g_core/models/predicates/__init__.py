"""Predicates: their senses, the roles that a lexicon gives each sense, and the agreement of both with the arcs."""
