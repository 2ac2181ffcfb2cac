"""Word vectors from a pretrained transformer: fine-tuned with a parser, or frozen and cached."""
