"""A round parses and numbers only the sentences that no earlier round has."""

import hashlib
from dataclasses import replace

import numpy as np

from g2g_core.formats import conllu
from g2g_core.graphs.pair import Layers
from g2g_core.models import featurised
from g2g_core.models.features import Vocabulary, word_features
from g2g_core.rounds.inputs import StoredCorpus
from tests.edits.changing import longer, release, undo
from tests.samples import demo, demo_pairs, without_graphs

AWKWARD = """# global.columns = ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC NOTE
# text = du "thé"
1-2\tdu\t_\t_\t_\t_\t_\t_\t_\t_\t_
1\tde\tde\tADP\t_\t_\t3\tcase\t3:case\t_\t_
2\tle\tle\tDET\t_\tDefinite=Def|Number=Sing\t3\tdet\t2:det\t_\t猫
2.1\tbon\tbon\tADJ\t_\t_\t_\t_\t3:amod\t_\t_
3\t"thé"\tthé\tNOUN\t_\t_\t0\troot\t0:root\tSpaceAfter=No\t_

1\tBare\t_\t_\t_\t_\t_\t_\t_\t_\t_

"""


def numbers_of(pair):
    return [array.tolist() for array in (*featurised.hashed_features(pair), *featurised.hashed_words(pair))]


def test_a_sentence_comes_back_whole_and_a_changed_copy_is_numbered_anew():
    digest = hashlib.sha256()
    for layers in (Layers("tree", "graph"), Layers("graph", "tree")):
        for pair in map(layers.unconverted, conllu.parse(AWKWARD)):
            digest.update(data := featurised.to_bytes(pair))
            back = featurised.from_bytes(data, layers.source)
            assert back.numbers and (repr(back.sentence), back.source) == (repr(pair.sentence), pair.source)
            assert numbers_of(back) == numbers_of(pair)
            other = demo_pairs()[0]
            assert numbers_of(replace(back, sentence=other.sentence, source=other.source)) == numbers_of(other)
    # Projects keep these bytes, so other ones need another version.
    assert (featurised.VERSION, digest.hexdigest()[:12]) == (1, "5e3d432fa525")


def test_hashes_give_the_numbers_that_names_have():
    vocabulary, pairs = Vocabulary().extended(demo_pairs(0, 5), []), demo_pairs(5, 60)
    known, labels = vocabulary.features, vocabulary.source_labels
    found = vocabulary.number(list(map(featurised.hashed_features, pairs)))
    for pair, (features, counts, arcs) in zip(pairs, found, strict=True):
        by_node = [own.tolist() for own in np.split(features, counts.cumsum()[:-1])]
        assert by_node == [[known[name] for name in names if name in known] for names in word_features(pair)]
        assert arcs[:, 2].tolist() == [labels.get(a.label) or labels.get(a.label.split(":")[0], 0) for a in pair.source]


def test_only_new_changed_and_damaged_sentences_are_read_again(project, monkeypatch):
    def parsed_in_a_round():
        with project.database.reading() as transaction:
            corpus = StoredCorpus.of(project, transaction)
        parsed, parse = [], project.imported_pair
        with monkeypatch.context() as patch:
            patch.setattr(project, "imported_pair", lambda text: parsed.append(text) or parse(text))
            found = list(corpus.pairs())
        assert [pair.sentence for pair in found] == source
        return len(parsed)

    source = first = without_graphs(demo()[:100])
    assert (parsed_in_a_round(), parsed_in_a_round()) == (100, 0)
    release(project, source := [*first[:97], *map(longer, first[97:])])
    assert (parsed_in_a_round(), parsed_in_a_round()) == (3, 0)
    undo(project)
    source = first
    assert parsed_in_a_round() == 0
    for path in (project.folder / "numbered").glob("*.sentences"):
        path.write_bytes(b"rubbish" + path.read_bytes()[7:])
    assert (parsed_in_a_round(), parsed_in_a_round()) == (1, 0)
