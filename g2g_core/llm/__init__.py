"""A language model answers what the parsers doubt. Its answers are stored as an opinion, which the next round weighs.

`questions` chooses what to ask, and `prompts` words it. `client` and `asking` put that to a server, or `chat` writes it
to files. `replies` reads what comes back, and `answers` stores it. `trial` decides whether a model counts at all.
"""
