"""A few frame files and sentences of our own, for the lexicon and the models of predicates."""

from itertools import product

from g2g_core.formats import conllu

_ROLESET = """<roleset id="{}" name="{}"><aliases>{}</aliases><roles>{}</roles></roleset>"""


def roleset(name, gloss, aliases, roles):
    return _ROLESET.format(
        name,
        gloss,
        "".join(f'<alias pos="{pos}">{lemma}</alias>' for lemma, pos in aliases),
        "".join(f'<role n="{number}" f="{kind}" descr="{text}"/>' for number, kind, text in roles),
    )


def frameset(lemma, *rolesets):
    return f'<?xml version="1.0"?>\n<frameset><predicate lemma="{lemma}">{"".join(rolesets)}</predicate></frameset>'


ACTS = [(0, "PAG", "doer"), (1, "PPT", "thing")]
CHANGES = [(1, "PPT", "thing that changes"), (2, "EXT", "amount")]
ACTING, CHANGING = ("push", "lift", "carry", "wash", "paint"), ("gain", "drop", "shed", "slip", "climb")
FRAMES = {
    "give.xml": frameset(
        "give",
        roleset(
            "give.01", "hand over", [("give", "v"), ("gift", "n"), ("make_gift", "l")], [*ACTS, (2, "GOL", "taker")]
        ),
        roleset("give_up.02", "quit", [("give_up", "v")], [*ACTS, ("m", "LOC", "place")]),
    ),
    **{f"{one}.xml": frameset(one, roleset(f"{one}.01", "act", [(one, "v")], ACTS)) for one in ACTING},
    **{f"{one}.xml": frameset(one, roleset(f"{one}.05", "change", [(one, "v")], CHANGES)) for one in CHANGING},
}


def write_frames(folder):
    folder.mkdir()
    for name, text in FRAMES.items():
        (folder / name).write_text(text, "utf-8")
    return folder


def clause(verb, subject="Ann", thing="it", *, roles=None, particle=""):
    """A verb of CHANGING has ARG1 and ARG2 where the others have ARG0 and ARG1."""
    first, second = roles or (("ARG1", "ARG2") if verb in CHANGING else ("ARG0", "ARG1"))
    sense = f"{verb}_{particle}.02" if particle else f"{verb}.05" if verb in CHANGING else f"{verb}.01"
    rows = [
        f"1 {subject} {subject} PROPN _ _ 2 nsubj 2:{first} _",
        f"2 {verb}s {verb} VERB _ _ 0 root 0:root Sense={sense}",
        f"3 {thing} {thing} NOUN _ _ 2 obj 2:{second} _",
        *([f"4 {particle} {particle} ADP _ _ 2 compound:prt _ _"] if particle else []),
    ]
    text = "".join(row.replace(" ", "\t") + "\n" for row in rows)
    return conllu.parse(f"# sent_id = {subject}-{verb}-{thing}{particle}\n{text}\n", "clauses.conllu")[0]


def clauses():
    """The last verb of each kind never occurs."""
    both = list(product(("Ann", "Bo", "Cy"), ("it", "tea")))
    verbs = (*ACTING[:-1], *CHANGING[:-1], "give")
    return [
        *(clause(verb, *one) for one in both for verb in verbs),
        *(clause("give", *one, particle="up") for one in both),
    ]
