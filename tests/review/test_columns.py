"""Tags, comments and source arcs that are mended in the editor, from the save to the next round."""

from dataclasses import replace

import pytest

from g2g_core.conversion.preparation import prepare
from g2g_core.exchange.export import export
from g2g_core.exchange.new_projects import create_project
from g2g_core.formats import conllu
from g2g_core.graphs.document import from_document, to_document
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import Arc, Graph
from g2g_core.graphs.pair import Layers
from g2g_core.project.double_share import set_double_share
from g2g_core.project.round_record import Request
from g2g_core.review.cards import cards
from g2g_core.review.double_annotation import own_view
from g2g_core.review.history import versions
from g2g_core.review.saves import save
from g2g_core.review.tagsets import tagset
from g2g_core.rounds.inputs import read_inputs
from tests.edits.changing import publish, release
from tests.samples import ANN_ROWS, change_to, demo, entry_of, text_of, without_graphs

TRANSLATION = "# text_fr = Bonjour"


def mend(project, number, edit, kind="draft", target=None):
    with project.database.reading() as transaction:
        entry = own_view(project, transaction, project.entry(transaction, number))
    change = change_to(entry, target or entry.pair.target, kind)
    edit(change.document)
    return save(project, change)


def first_source_arc(document):
    document.tree[0] = (*document.tree[0][:2], "mended")


def translation(document):
    document.comments.append(TRANSLATION)


def everything(document):
    first_source_arc(document)
    translation(document)
    document.nodes[0].xpos, document.nodes[0].feats, document.nodes[0].misc = "X1", "Case=Nom", "Gloss=it"


def test_every_column_is_stored_told_in_the_history_and_exported(project):
    before = demo()[59]
    assert mend(project, 60, everything, "accepted", before.graph).outcome == "saved"
    sentence, (head, _, label) = list(export(project, status_comments=False))[59], before.tree.arcs[0]
    assert sentence.comments == (*before.comments, TRANSLATION) and Arc(head, 1, "mended") in sentence.tree
    assert sentence.words[0][3:6] == ("X1", "Case=Nom", "Gloss=it")
    form, arc = before.forms[0], f"{before.word(head).form} → {before.forms[0]}"
    assert {
        f"xpos of {form}: _ → X1",
        f"feats of {form}: _ → Case=Nom",
        f"misc of {form}: _ → Gloss=it",
        f"source: − {arc} {label}",
        f"source: + {arc} mended",
        f"+ {TRANSLATION}",
    } <= set(versions(project, entry_of(project, 60))[0].diff.lines)


def test_the_next_round_reads_a_mended_source_and_may_convert_the_sentence_anew(project):
    mend(project, 60, first_source_arc, "accepted", demo()[59].graph)
    mend(project, 61, first_source_arc)
    mend(project, 61, translation, "skipped")
    own = Graph(demo()[61].graph.arcs[1:])
    mend(project, 62, first_source_arc, target=own)
    gathered = read_inputs(project, Request(), lambda *_: None)
    [learnt] = (entry.pair for entry in (*gathered.data.training, *gathered.data.held_out) if entry.id == 60)
    corpus = {row.id: row.pair for row in gathered.corpus.rows([61, 62])}
    assert {61, 62} <= set(gathered.waiting) and not corpus[61].target
    for pair in (learnt, corpus[61], corpus[62]):
        assert pair.source.arcs[0].label == "mended"
    assert entry_of(project, 61).pair.target != demo()[60].graph
    publish(project, {number: corpus[number].with_target(demo()[number - 1].graph) for number in (61, 62)})
    entry = entry_of(project, 61)
    assert entry.pair.target == demo()[60].graph and {made_by.kind for made_by in entry.provenance} == {"round"}
    assert TRANSLATION in entry.pair.sentence.comments and entry.pair.source.arcs[0].label == "mended"
    assert entry_of(project, 62).pair.target == own


def test_a_release_keeps_what_was_mended_and_brings_the_rest(project):
    mend(project, 60, everything, "accepted", demo()[59].graph)
    source = without_graphs(demo()[:100])
    old = source[59]
    tree = Graph.of(arc._replace(label="newer") if arc.dependent <= 2 else arc for arc in old.tree)
    source[59] = replace(old, tree=tree, comments=(*old.comments, "# text_fr = Salut", "# genre = news"))
    release(project, source)
    pair = entry_of(project, 60).pair
    assert [arc.label for arc in pair.source][:2] == ["mended", "newer"] and pair.sentence.words[0].xpos == "X1"
    assert pair.sentence.comments == (*old.comments, "# genre = news", TRANSLATION)


def test_an_adjudicator_starts_from_the_corrections_of_both(team):
    set_double_share(team.lead, 1)
    mend(team.one, 60, translation, "accepted", demo()[59].graph)
    mend(team.two, 60, first_source_arc, "accepted", demo()[59].graph)
    [card] = cards(team.judge, [60])
    assert card.document.comments == [TRANSLATION] and card.document.tree[0][2] == "mended"
    assert TRANSLATION in card.note and "source: + " in card.note and not card.doubtful


def test_what_is_no_conllu_is_refused_unless_the_file_had_it(tmp_path, small):
    odd = text_of(*ANN_ROWS, name="s2").replace("PROPN\t_\t_", "PROPN\t_\tsg|fem")
    sentences = conllu.parse(text_of(*ANN_ROWS) + odd)
    project = create_project(tmp_path / "own", sentences, prepare(sentences, sentences), small)

    def column(name, value):
        return lambda document: setattr(document.nodes[1], name, value)

    def comment(line):
        return lambda document: document.comments.append(line)

    for edit, reason in (
        (column("lemma", "a\tb"), "LEMMA of “wants” holds a tab"),
        (column("misc", "a\nb"), "MISC of “wants” holds a tab or a line break"),
        (column("feats", "Sing"), "FEATS of “wants” must be like"),
        (column("feats", "Case=Nom|Case=Acc"), "names a feature twice"),
        (comment("# a = b\n1\tc"), "must be one line"),
        (comment("# sent_id = s2"), "the project keeps that one itself"),
        (comment("#text= other"), "the project keeps that one itself"),
        (lambda document: document.tree.append((3, 1, "dep")), "only one head"),
    ):
        with pytest.raises(G2GError, match=f"(?s)s1: .*{reason}"):
            mend(project, 1, edit)
    assert entry_of(project, 1).accepted
    assert mend(project, 2, column("feats", "sg|3")).outcome == "saved"
    mend(project, 1, column("upos", "VREB"))
    assert tagset(project).model_dump(include={"upos", "feats", "source_labels"}) == {
        "upos": ["VERB", "PROPN", "PART"],
        "feats": ["sg", "fem"],
        "source_labels": ["nsubj", "root", "mark", "xcomp"],
    }


@pytest.mark.parametrize(
    ("text", "forms", "expected"),
    [
        ("Owls hunt\xa0mice.", "Owls hunt mice .", "Owls X\xa0mice."),
        ("我爱他。", "我 爱 他 。", "我X他。"),
        ("Something else", "Owls hunt mice", "Owls X mice"),
    ],
)
def test_the_text_keeps_gaps_that_misc_does_not_tell_of(text, forms, expected):
    [sentence] = conllu.parse(f"# text = {text}\n" + text_of(*(f"{form} X _ _ _" for form in forms.split())))
    layers = Layers("tree", "tree")
    document = to_document(layers.unconverted(sentence))
    document.nodes[1].form = "X"
    assert from_document(document, sentence, layers).sentence.text == expected
