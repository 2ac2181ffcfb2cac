"""Word segmentation for scripts that put no spaces between words. Each segmenter comes with an extra."""

from collections.abc import Callable, Sequence
from functools import cache

import regex

from g2g_core.graphs.errors import G2GError

# A run of such a script.
UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]+")
LONGEST_WORD = 5  # signs of Chinese or Japanese, as a rule
_KANA, _HAN, _THAI = map(regex.compile, (r"[\p{Hiragana}\p{Katakana}]", r"\p{Han}", r"\p{Thai}"))
_FULL_STOP, _WIDE_PUNCTUATION = regex.compile("[。！？]"), regex.compile("[\u3001-\u3004\u3008-\u301f！（），：；？]")
_LONGEST_RUN = 4000  # signs; Sudachi refuses 49 kB
_OWN_SPACES = "Put spaces between its words first"
_SEGMENTERS = {"Chinese": "jieba", "Japanese": "Sudachi", "Thai": "PyThaiNLP"}


def with_spaces(paragraphs: Sequence[str], language: str) -> tuple[list[str], list[str]]:
    """The paragraphs with spaces between their words, and notes on how those were found.

    Text whose words are spaced already keeps them. `language` is a code, if the user gave one.
    """
    if not _lacks_spaces(paragraphs):
        return [_FULL_STOP.sub(r" \g<0> ", text) for text in paragraphs], []
    # A Japanese heading may be all kanji, so the whole file is asked.
    is_japanese = language == "ja" or (language != "zh" and 10 * _count(_KANA, paragraphs) > _count(_HAN, paragraphs))
    used: dict[str, None] = {}

    def spaced(text: str) -> str:
        of_han = "Japanese" if is_japanese or _KANA.search(text) else "Chinese"

        def words(run: regex.Match[str]) -> str:
            name = "Thai" if _THAI.search(run[0]) else of_han
            if name != "Thai" and not (_HAN.search(run[0]) or _KANA.search(run[0]) or run[0].startswith("ー")):
                raise G2GError(f"there is no word splitter for the script of “{run[0][:20]}”. {_OWN_SPACES}")
            used[name] = None
            parts = (run[0][at : at + _LONGEST_RUN] for at in range(0, len(run[0]), _LONGEST_RUN))
            return f" {' '.join(word for part in parts for word in _segmenter(name)(part))} "

        return str(_WIDE_PUNCTUATION.sub(r" \g<0> ", UNSPACED.sub(words, text)))

    texts = list(map(spaced, paragraphs))
    return texts, [f"Its {name} was split into words by {_SEGMENTERS[name]}." for name in used]


def _count(script: regex.Pattern[str], paragraphs: Sequence[str]) -> int:
    return sum(len(script.findall(text)) for text in paragraphs)


def _lacks_spaces(paragraphs: Sequence[str]) -> bool:
    if not (runs := [run for text in paragraphs for run in UNSPACED.findall(text)]):
        return False
    gaps = _count(regex.compile(rf"{UNSPACED.pattern} (?={UNSPACED.pattern})"), paragraphs)
    signs, letters = sum(map(len, runs)), sum(letter.isalpha() for text in paragraphs for letter in text)
    is_split = 3 * gaps >= len(runs) and signs <= LONGEST_WORD * len(runs)
    is_aside = 5 * signs < letters and max(map(len, runs)) <= LONGEST_WORD  # a name or a term in another language
    return not (is_split or is_aside)


@cache
def _segmenter(language: str) -> Callable[[str], Sequence[str]]:
    try:
        if language == "Chinese":
            import rjieba

            return lambda text: list(rjieba.cut(text))
        if language == "Japanese":
            from sudachipy import Dictionary, SplitMode

            dictionary = Dictionary()  # a tokenizer serves one thread only, so each call makes its own
            return lambda text: [word.surface() for word in dictionary.tokenizer(SplitMode.A).tokenize(text)]
        from pythainlp.tokenize import word_tokenize

        return lambda text: list(word_tokenize(text))
    except ImportError as error:
        advice = f'Or, in the folder of G2G Annotator, install one with: pip install ".[{language.lower()}]"'
        raise G2GError(f"its {language} needs a word splitter. {_OWN_SPACES}. {advice}") from error
