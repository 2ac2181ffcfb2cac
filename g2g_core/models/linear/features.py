"""The linear parser's feature templates, each a conjunction of up to four of the atoms in `models/atoms.py`."""

import numpy as np

from g2g_core.models.atoms import BAGS, COLUMNS, PLACES

# `d` is the dependent, `h` the head, and `v` and `w` are the words on the way
# from one to the other. An atom in brackets has several values, and gives a feature for each.
# Saved converters hold the hashes of these very features, so changing any of this needs a new converter format.
_FEATURES = """
    any; path; turns; first; first side; last turns; side span turns; path side; path span; path order
    d.lemma; d.form; d.tag; d.suffix; d.label; d.label d.lemma; d.pos d.before; d.pos d.after; d.parent d.label
    h.lemma; h.form; h.tag; h.suffix; h.label h.pos; h.lemma h.pos; h.lemma h.frame; h.pos h.frame
    h.pos d.pos side; h.tag d.tag span; h.lemma d.lemma; h.lemma d.pos side; h.pos d.lemma side
    h.lemma d.label; h.lemma first side; h.tag first side; d.lemma first side; h.lemma turns; h.tag turns side
    path d.lemma; path d.form; path d.pos; path d.tag; path d.suffix; path d.case; path d.label; path d.frame
    path h.lemma; path h.form; path h.pos; path h.tag; path h.suffix; path h.case; path h.label; path h.frame
    path h.pos d.pos; path h.tag d.tag side; path h.lemma d.lemma; path h.lemma d.pos; path h.pos d.lemma
    path h.lemma h.tag; path h.lemma side; path h.tag h.label; path h.parent h.label; path h.pos span
    path d.before; path d.after; path h.before; path h.after; path d.opener; path h.lemma d.opener
    d.opener d.lemma; d.opener h.lemma; d.opener first; d.opener h.pos side
    path v.lemma; path v.tag; path v.pos h.pos; path v.label; path w.lemma; path w.tag; path v.lemma h.tag
    [d.child]; [d.child] path; [d.child_word]; [d.child_word] path; [d.child_word] h.lemma; [d.child_word] d.lemma
    [d.feature]; [d.feature] path; [h.feature] path; [h.feature] first side
    [h.child] path; [h.child] first side; [h.child] path h.lemma; [h.child_word] path; [h.child_word] h.lemma first
    [v.child] path; [v.child_word] path; [w.child] path
"""
# A pair cannot be an arc if the parallel set has one of these features often, and never on an arc.
_PRUNING = "path; turns first; turns last; turns h.pos; turns d.pos; turns first last"


def _template(text: str) -> list[int]:
    """The place and the kind of its bag, or -1 twice; then four columns of a pair's row of atoms."""
    atoms, bag = text.split(), [-1, -1]
    if atoms[0].startswith("["):
        place, kind = atoms.pop(0).strip("[]").split(".")
        bag = [PLACES.index(place), BAGS.index(kind)]
    return bag + [COLUMNS.index(atom) for atom in [*atoms, *["any"] * 4][:4]]


TEMPLATES = np.array([_template(text) for line in _FEATURES.strip().split("\n") for text in line.split(";")])
PRUNING_TEMPLATES = np.array([_template(text) for text in _PRUNING.split(";")])
