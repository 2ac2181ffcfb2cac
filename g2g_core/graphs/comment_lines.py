"""A sentence's comment lines: editing and merging them, and where they go in a split or a join.

Free comments, such as a translation, are people's to edit. Fixed ones (`FIXED`) are kept by the tool. Headings
(`newdoc`, `newpar`, `global.*`) hold for the following sentences too.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from g2g_core.graphs.sentence import ID_COMMENT, Sentence

STATUS_COMMENT, ROUND_COMMENT = "g2g_status", "g2g_round"
CHECKED = ("accepted", "approved")  # the statuses of an exported graph that is gold
_OF_AN_EXPORT = re.compile(r"#\s*g2g_(status|round|version)\s*=")
# They name the sentence, follow from its words, or structure its file. The editor gets this pattern too.
FIXED = re.compile(r"^#\s*(?:(?:sent_id|newdoc|newpar)(?:[\s=:]|$)|(?:text|mrp)\s*=|global\.|g2g_)")
_OF_THE_BEGINNING = re.compile(r"#\s*(newdoc|newpar|global\.|parallel_id)")
_HEADING = re.compile(r"#\s*(newdoc|newpar|global\.\w+)")  # it also holds for the sentences after its own
_NEW_DOCUMENT, _NEW_PARAGRAPH = re.compile(r"#\s*newdoc\b"), re.compile(r"#\s*newpar\b")
_RENDERING = re.compile(r"#\s*(text[_\[-][^=]*|[^=]*(_text|transl|gloss|phonetic)[^=]*)=", re.IGNORECASE)


def without_export_comments(sentence: Sentence) -> Sentence:
    """Drop what an export said about the sentence's graph."""
    kept = tuple(line for line in sentence.comments if not _OF_AN_EXPORT.match(line))
    return sentence if kept == sentence.comments else replace(sentence, comments=kept)


def with_new_graph_status(sentence: Sentence, *, is_gold: bool) -> Sentence:
    """For a sentence of an export that has got another graph: the old status must not vouch for the new graph."""
    if sentence.comment(STATUS_COMMENT) is None:
        return without_export_comments(sentence)
    return without_export_comments(sentence).with_comment(STATUS_COMMENT, "accepted" if is_gold else "unreviewed")


def free_comments(sentence: Sentence) -> list[str]:
    return [line for line in sentence.comments if not FIXED.match(line)]


def _name(line: str) -> str:
    return line[1:].partition("=")[0].strip()


def with_free_comments(sentence: Sentence, lines: Sequence[str]) -> Sentence:
    """Replace the free comments. Those whose keys were there keep their places, and the rest come last."""
    waiting, old, comments = list(lines), free_comments(sentence), []
    if waiting == old:
        return sentence
    for line in sentence.comments:
        if FIXED.match(line):
            comments.append(line)
        elif waiting and _name(waiting[0]) == _name(line):
            comments.append(waiting.pop(0))
    return replace(sentence, comments=(*comments, *waiting))


def merged_comments(base: Sentence, own: Sentence, newer: Sentence) -> tuple[str, ...]:
    """Three-way merge: the comments of `newer`, with the edits to free ones that `own` has made since `base`."""
    before, ours = free_comments(base), free_comments(own)
    gone = set(before) - set(ours)
    written = [line for line in ours if line not in before]
    overruled = {_name(line) for line in (*gone, *written) if "=" in line}
    kept = [line for line in free_comments(newer) if line in ours or not (line in gone or _name(line) in overruled)]
    return with_free_comments(newer, [*kept, *(line for line in written if line not in kept)]).comments


def starts_document(sentence: Sentence) -> bool:
    return any(map(_NEW_DOCUMENT.match, sentence.comments))


def starts_paragraph(sentence: Sentence) -> bool:
    return any(map(_NEW_PARAGRAPH.match, sentence.comments))


def is_heading(line: str) -> bool:
    return bool(_HEADING.match(line))


def passed_on(earlier: Sequence[str], sentence: Sentence) -> list[str]:
    """The headings that the next sentence inherits if this one is left out. `earlier` were passed on to this one."""
    own = [line for line in sentence.comments if is_heading(line)]
    return [*lacking(earlier, sentence), *own]


def lacking(headings: Sequence[str], sentence: Sentence) -> list[str]:
    """The `headings` that the sentence still needs: the last of each kind, unless it has that kind or a `newdoc`."""
    kept, later = list[str](), {found[1] for line in sentence.comments if (found := _HEADING.match(line))}
    for line in reversed(headings):
        kind = found[1] if (found := _HEADING.match(line)) else ""
        if kind not in later and not (kind == "newpar" and "newdoc" in later):
            kept.insert(0, line)
            later.add(kind)
    return kept


def renderings(sentence: Sentence) -> list[str]:
    """The keys of its translations, glosses and the like, which only a person can cut in two."""
    return [found[1].strip() for line in sentence.comments if (found := _RENDERING.match(line))]


def named(sentence: Sentence, name: str) -> Sentence:
    """Set the sentence's id, if it has one."""
    lines = (f"# sent_id = {name}" if ID_COMMENT.match(line) else line for line in sentence.comments)
    return replace(sentence, comments=tuple(lines))


def of_later_part(comments: Sequence[str]) -> tuple[str, ...]:
    """The comments for the second part of a split: all but those that mark a beginning."""
    return tuple(line for line in comments if not _OF_THE_BEGINNING.match(line))


def of_both(first: Sentence, second: Sentence) -> tuple[str, ...]:
    """The comments of two joined sentences. Translations are concatenated; the id and the text are the first's."""
    lines = list(first.comments)
    for line in of_later_part(second.comments):
        if line in lines or FIXED.match(line):
            continue
        key, _, value = (part.strip() for part in line[1:].partition("="))
        begun = first.comment(key) if _RENDERING.match(line) else None
        if begun is None:
            lines.append(line)
        else:
            lines = list(replace(first, comments=tuple(lines)).with_comment(key, f"{begun} {value}".strip()).comments)
    return tuple(lines)


def texts_of_parts(whole: Sentence, first: Sentence, second: Sentence) -> tuple[str, str]:
    """Cut `# text` after the first part's tokens. It is not rebuilt, since SpaceAfter is often missing."""
    text, end = whole.text, 0
    for _, _, token in first.tokens():
        end = len(text) - len(text[end:].lstrip())
        if not text.startswith(token.form, end):
            return first.text_from_tokens(), second.text_from_tokens()
        end += len(token.form)
    return text[:end], text[end:].lstrip() or second.text_from_tokens()


def text_of_both(first: Sentence, second: Sentence) -> str:
    is_glued = first.tokens()[-1].word.misc_value("SpaceAfter") == "No"
    # A script with no spaces, in a treebank with no SpaceAfter.
    is_unspaced = " " not in first.text + second.text and " " in first.text_from_tokens() + second.text_from_tokens()
    return first.text + " " * (not (is_glued or is_unspaced)) + second.text
