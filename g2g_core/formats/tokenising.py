"""A program: JSON paragraphs in, and for each its sentences out, as words and whether a space follows."""

import json
import sys

import spacy

if __name__ == "__main__":
    language = spacy.blank(sys.argv[1])
    language.add_pipe("sentencizer")
    paragraphs = [
        [[(word.text, bool(word.whitespace_) or word.i + 1 == len(text)) for word in one] for one in text.sents]
        for text in language.pipe(json.load(sys.stdin))
    ]
    json.dump(paragraphs, sys.stdout)
