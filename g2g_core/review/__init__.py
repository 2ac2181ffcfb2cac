"""One sentence at a time: queues, saving, history, double annotation and audits."""
