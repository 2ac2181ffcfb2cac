"""From files to converted sentences, with or without a project: `preparation`, then `pipeline`, behind `converter`."""
