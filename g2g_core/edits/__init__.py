"""Changes to many sentences, and their undo: rewrites, labels, rules, segmentation and source updates."""
