"""SDP 2014 and 2015 (DM, PAS, PSD). A top becomes an arc from the root; a frame goes to MISC."""

from collections.abc import Iterable, Iterator

from g2g_core.formats.blocks import (
    Block,
    LineError,
    Parsed,
    block_text,
    fields_of,
    is_comment,
    loose_fields,
    parse_blocks,
)
from g2g_core.graphs.graph import ROOT, Graph
from g2g_core.graphs.guideline import is_writable_label
from g2g_core.graphs.senses import sense_in
from g2g_core.graphs.sentence import ID_COMMENT, MAX_WORDS, Format, Sentence, Word

HEADER = "#SDP 2015"
TOP_LABEL = "root"
# ID FORM LEMMA POS TOP PRED, and FRAME from 2015 on; one column for each predicate follows.
FIXED_COLUMNS = {"sdp2014": 6, "sdp2015": 7}


def parse_lines(lines: Iterable[str], name: str, form: Format) -> Parsed:
    return parse_blocks(lines, name, lambda block: _sentence(block, name, form))


def _sentence(block: Block, name: str, form: Format) -> Sentence:
    comments = [line.strip() for _, line in block if is_comment(line) and line.strip() != HEADER]
    lines = [(number, line) for number, line in block if not is_comment(line)]
    if len(lines) > MAX_WORDS:
        raise LineError(block[0][0], f"the sentence has more than {MAX_WORDS:,} words")
    predicates = [node for node, (_, line) in enumerate(lines, 1) if loose_fields(line)[5:6] == ["+"]]
    fixed = FIXED_COLUMNS[form]
    try:
        rows = [(number, fields_of(number, line, fixed + len(predicates))) for number, line in lines]
    except LineError as error:
        raise LineError(error.line, f"{error.cause} (one for each predicate, after the first {fixed})") from error
    arcs = []
    for node, (number, fields) in enumerate(rows, 1):
        if fields[0] != str(node):
            raise LineError(number, f"expected the ID {node}, found “{fields[0][:40]}”")
        if not {fields[4], fields[5]} <= {"+", "-"}:
            raise LineError(number, "TOP and PRED must be + or -")
        arcs += [(head, node, label) for head, label in zip(predicates, fields[fixed:], strict=True) if label != "_"]
        if not all(map(is_writable_label, set(fields[fixed:]))):
            raise LineError(number, "a label holds a space or a “|”")
        if fields[4] == "+":
            arcs.append((ROOT, node, TOP_LABEL))
    idle = set(predicates) - {head for head, _, _ in arcs}
    words = []
    for node, (_, fields) in enumerate(rows, 1):
        frame = fields[6].replace("|", "¦") if fixed == 7 else "_"
        misc = ([] if frame == "_" else [f"Frame={frame}"]) + (["Pred=Yes"] if node in idle else [])
        words.append(Word(fields[1], fields[2], xpos=fields[3], misc="|".join(misc) or "_"))
    return Sentence(
        words=tuple(words), graph=Graph.of(arcs), comments=_with_id(comments), file=name, line=block[0][0], format=form
    )


def _with_id(comments: list[str]) -> tuple[str, ...]:
    """The id is the comment that is one word, or else the first."""
    named = [at for at, line in enumerate(comments) if len(line[1:].split()) == 1]
    at = named[-1] if named else 0
    if not comments or not comments[at][1:] or any(map(ID_COMMENT.match, comments)):
        return tuple(comments)
    return (*comments[:at], f"# sent_id = {comments[at][1:].strip()}", *comments[at + 1 :])


def frame_of(word: Word) -> str | None:
    frame = sense_in(word)
    return frame.replace("¦", "|") or None


def write(sentences: Iterable[Sentence], form: Format) -> Iterator[str]:
    for position, sentence in enumerate(sentences):
        labels = {arc[:2]: arc.label for arc in sentence.only_graph()}
        idle = {node for node, word in enumerate(sentence.words, 1) if word.misc_value("Pred")}
        predicates = sorted(({head for head, _ in labels} | idle) - {ROOT})
        # The format has no other comments than the id, but a file that had some gets them back.
        is_own, name, lines = sentence.format.startswith("sdp"), f"#{sentence.id or position + 1}", []
        own = [name if ID_COMMENT.match(line) else line for line in sentence.comments if "# g2g_" not in line]
        for node, word in enumerate(sentence.words, 1):
            marks = ["+" if flag else "-" for flag in ((ROOT, node) in labels, node in predicates)]
            frame = [frame_of(word) or "_"] if form == "sdp2015" else []
            arguments = [labels.get((head, node), "_") for head in predicates]
            pos = word.pos if word.xpos == "_" else word.xpos
            lines.append("\t".join([str(node), word.form, word.lemma, pos, *marks, *frame, *arguments]))
        text = block_text(sentence, own if is_own and name in own else [name], lines, apart=is_own)
        yield f"{HEADER}\n{text}" if form == "sdp2015" and not position else text
