"""A program: JSON paragraphs in, and for each the words of its sentences out."""

import json
import sys

import spacy

if __name__ == "__main__":
    try:
        language = spacy.blank(sys.argv[1])
    except ImportError as error:  # no such language, or it needs a word splitter that is not installed
        sys.exit(" ".join(str(error).split()))
    language.add_pipe("sentencizer")
    paragraphs = [
        [words for one in text.sents if (words := [word.text for word in one if not word.is_space])]
        for text in language.pipe(json.load(sys.stdin))
    ]
    json.dump(paragraphs, sys.stdout)
