"""Active learning: which sentences people should review next, and what helps them there.

`signals` → `error_model` → `acquisition` → `strategies` order the queue. `sampling` is for audits; `rivals` and
`precedents` give the editor its alternatives.
"""
