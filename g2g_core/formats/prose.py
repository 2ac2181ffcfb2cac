"""Tell running text from everything else: columns, brackets, markup and settings must not become words."""

import re
from collections import Counter
from collections.abc import Sequence

from g2g_core.formats.segmenters import UNSPACED

_LINES_ASKED, _LINE_START = 400, 2000
_LEAST_SHARE = 0.66  # of the lines; real text also has dates, addresses and rules
_SENTENCE_END = re.compile(r"""[^\W\d] ?[.!?…。！？؟।]+["”’»)]*$""")
_ID_OR_SPEAKER = re.compile(r"(?:[^\s0-9]*[0-9]\S*|[\w ]+:) *\t\s*(?=\S+ |[^\x00-\u0dff]{6})")
_MARKUP = re.compile(r"<[^<>]*>(?:.*>)?$|\{?\\\w|@\w+$|%PDF")
_WRAPPED = re.compile(r"[\[{(].*[\]})],?$|\S+ *= *\S")
_SIGN = re.compile(r"[()\[\]{}<>_/\\|=:@]")
_TIGHT_SEPARATOR = re.compile(r"""[,;|](?![\s”’]|(?<=[0-9],)[0-9]{3}\b|["'](?:\s|$)|[,;]|$)""")
_TAG = re.compile(r"[!-`{-~]*[A-Z0-9][!-`{-~]*")  # ASCII with no small letter


def is_prose(lines: Sequence[str]) -> bool:
    """Whether a file that begins with these lines is running text. It may have an id or a speaker before a tab."""
    filled = [line.strip() for line in lines if line.strip()][:_LINES_ASKED]
    texts = [line[found.end() :] if (found := _ID_OR_SPEAKER.match(line)) else line for line in filled]
    if _MARKUP.match(texts[0]) or _is_table(texts):
        return False
    return sum(_is_words(text, alone=len(texts) == 1) for text in texts) >= _LEAST_SHARE * len(texts)


def _is_words(line: str, *, alone: bool) -> bool:
    """Whether one line is mostly words. One that does not end as a sentence has to show it more clearly."""
    start, is_finished = line[:_LINE_START], bool(_SENTENCE_END.search(line[-20:]))
    tokens, letters = start.split(), sum(map(len, UNSPACED.findall(start)))
    size, signs = len(tokens) + letters // 2, len(_SIGN.findall(start))
    if "\t" in start or _MARKUP.match(line) or 2 * signs >= size + 3 * is_finished:
        return False
    if _TIGHT_SEPARATOR.search(start) and not (letters or (is_finished and (alone or len(tokens) > 40))):
        return False
    if is_finished:
        return True
    tags = [token for token in tokens if _TAG.fullmatch(token)]
    is_in_capitals = len(tags) == len(tokens) and all(token.replace("'", "").isalpha() for token in tokens)
    return not _WRAPPED.match(line) and (is_in_capitals or 2 * len(tags) < len(tokens))


def _is_table(lines: Sequence[str]) -> bool:
    """Whether lines of plain words are a list or columns all the same: alike in shape, and no sentences."""
    if len(lines) < 3 or sum(bool(_SENTENCE_END.search(line[-20:])) for line in lines) > 0.4 * len(lines):
        return False
    if any(len({line.count(mark) for line in lines}) == 1 and mark in lines[0] for mark in (", ", "; ", " | ")):
        return True
    rows = [line.split() for line in lines]
    width, count = Counter(map(len, rows)).most_common(1)[0]
    if count < 0.8 * len(rows):
        return False
    if width == 1:
        return 2 * sum(len(line) < 5 or not UNSPACED.search(line) for line in lines) > len(lines)
    return len(rows) > 5 and 2 * len({row[-1] for row in rows}) <= len(rows)
