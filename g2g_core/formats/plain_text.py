"""Running text, split into sentences and words by spaCy's rules for its language."""

import json
import re
import subprocess
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from g2g_core.formats.blocks import Parsed
from g2g_core.formats.language import ANY_LANGUAGE, ENGLISH, code_of, language_of_texts
from g2g_core.formats.segmenters import LONGEST_WORD, UNSPACED, with_spaces
from g2g_core.graphs.errors import Fault, G2GError, InputError
from g2g_core.graphs.sentence import MAX_WORDS, Sentence, Word

SOURCE_COMMENT = "g2g_source"
UNPARSED, PREDICTED = "none", "predicted"
_NEED_PACKAGES = ("ko", "vi")  # spaCy's rules for these are used only if the user names the language
_SEGMENTED = ("zh", "ja", "th")  # `segmenters` finds their words
_LONGEST_PARAGRAPH = 900_000  # characters; spaCy refuses a million
_ID_AND_TEXT = re.compile(r"\s*([^\s0-9]*[0-9]\S*) *\t\s*([^\t]*\S)\s*")
_SENTENCES_SHOWN, _WORDS_SHOWN = 3, 25


class _Paragraph(NamedTuple):
    line: int
    text: str
    name: str = ""


def is_unparsed(sentence: Sentence) -> bool:
    return sentence.comment(SOURCE_COMMENT) == UNPARSED


def has_ids(lines: Sequence[str]) -> bool:
    """Whether most lines are an id of their own, a tab, and a text."""
    filled = [line for line in lines if line.strip()]
    found = [match for line in filled if (match := _ID_AND_TEXT.fullmatch(line))]
    texts = sum(" " in match[2] or len("".join(UNSPACED.findall(match[2]))) > LONGEST_WORD for match in found)
    return 2 * texts > len(filled)


def _paragraphs(lines: Sequence[str], name: str) -> list[_Paragraph]:
    """A line goes on with the one before it if it begins in lower case, or if that one is long and unfinished."""
    found: list[_Paragraph] = []
    before, is_named = "", has_ids(lines)
    for number, raw in enumerate(lines, 1):
        named = _ID_AND_TEXT.fullmatch(raw) if is_named else None
        line = " ".join((named[2] if named else raw).split())
        if named:
            found.append(_Paragraph(number, line, named[1].strip("()[].:")))
        elif line and before and (line[0].islower() or (len(before) > 60 and before[-1] not in '.!?…:"”。！？؟।')):
            found[-1] = found[-1]._replace(text=f"{found[-1].text} {line}")
        elif line:
            found.append(_Paragraph(number, line))
        if line and len(found[-1].text) > _LONGEST_PARAGRAPH // (3 if UNSPACED.search(line) else 1):
            raise InputError([Fault(name, found[-1].line, "this paragraph is too long; are line ends missing?")])
        before = line
    return found


def _rules_for(texts: Sequence[str], name: str, language: str) -> tuple[str, str]:
    """The code of spaCy's rules for them, and a note if nobody named the language."""
    if language:
        if language != ANY_LANGUAGE and not code_of(language):
            raise InputError([Fault(name, 0, f"“{language}” is no language's name or code, such as French or fr")])
        code = code_of(language)
        return code if code in _NEED_PACKAGES else _own_rules(code), ""
    told = language_of_texts(texts)
    if not told.is_foreign:
        return ENGLISH, ""
    if (rules := _own_rules(told.code)) != ANY_LANGUAGE:
        return rules, f"{told}, so it was split by the rules for {told.name}."
    return (ENGLISH, "") if told.with_english else (rules, f"{told}. It was split by general rules.")


def _own_rules(code: str) -> str:
    """The code of spaCy's rules for a language, or of its general ones if it has none that work by themselves."""
    code, spacy = "nb" if code == "no" else code, find_spec("spacy")
    exist = bool(code and spacy and (Path(spacy.origin or "").parent / "lang" / code).is_dir())
    return code if exist and code not in (*_NEED_PACKAGES, *_SEGMENTED) else ANY_LANGUAGE


def _words(texts: Sequence[str], name: str, rules: str, advice: str) -> list[list[list[str]]]:
    # In a process of its own: importing spaCy loads torch, which the web server must do without.
    command = [sys.executable, "-P", "-m", "g2g_core.formats.tokenizer", rules]
    done = subprocess.run(command, input=json.dumps(texts), capture_output=True, text=True)
    if done.returncode:
        cause = f"spaCy cannot split the language “{rules}”: {done.stderr.strip().rpartition(chr(10))[2][:400]}"
        raise InputError([Fault(name, 0, cause)], advice="" if rules == ANY_LANGUAGE else advice)
    found: list[list[list[str]]] = json.loads(done.stdout)
    return found


def parse_lines(lines: Iterable[str], name: str, language: str, notes: list[str], advice: str = "") -> Parsed:
    """`advice` says how to choose another language."""
    # spaCy's rules would split otherwise where accents are signs of their own, as macOS may store them.
    paragraphs = _paragraphs([unicodedata.normalize("NFC", line) for line in lines], name)
    as_written = [paragraph.text for paragraph in paragraphs]
    rules, why = _rules_for(as_written, name, language)
    try:
        texts, remarks = with_spaces(as_written, code_of(language) if language else "")
    except G2GError as error:
        raise InputError([Fault(name, 0, str(error))]) from error
    count, stem, shown = 0, "_".join(Path(name).stem.split()), list[str]()
    for paragraph, sentences in zip(paragraphs, _words(texts, name, rules, advice), strict=True):
        end = 0
        for index, forms in enumerate(sentences):
            words = []
            for form in forms:
                end = paragraph.text.find(form, end) + len(form)
                words.append(Word(form, misc="SpaceAfter=No" if paragraph.text[end : end + 1].strip() else "_"))
            if len(words) > MAX_WORDS:
                yield Fault(name, paragraph.line, f"a sentence has more than {MAX_WORDS:,} words")
                continue
            count += 1
            own = paragraph.name and paragraph.name + (f"-{index + 1}" if len(sentences) > 1 else "")
            comments = [] if index else ["# newpar"]
            comments += [f"# sent_id = {own or f'{stem}-{count}'}", f"# text = {Sentence(words=tuple(words)).text}"]
            comments.append(f"# {SOURCE_COMMENT} = {UNPARSED}")
            if count <= _SENTENCES_SHOWN:
                shown.append(f"“{' '.join(forms[:_WORDS_SHOWN])}{' …' if forms[_WORDS_SHOWN:] else ''}”")
            yield Sentence(words=tuple(words), comments=tuple(comments), file=name, line=paragraph.line, format="text")
    if count:
        ids = ", with its first column as ids" if any(paragraph.name for paragraph in paragraphs) else ""
        notes.append(f"{name} was read as running text{ids}. Sentences: {count:,}, beginning with {', '.join(shown)}.")
        notes += [f"{name}: {remark}" for remark in remarks or [why] if remark]


def write(sentences: Iterable[Sentence]) -> Iterator[str]:
    return (sentence.text + "\n" for sentence in sentences)
