import random
from dataclasses import replace

import pytest
import spacy
from spacy.training import Example

from g2g_core import G2GError, Graph, Sentence, Word, agree, read, score
from g2g_core.evaluation import agreement_report as report
from g2g_core.evaluation.agreement import combine, parse_label_map
from g2g_core.evaluation.charts import confusion_chart
from g2g_core.evaluation.project_agreement import AgreementView
from g2g_core.graphs.sentence import MultiwordToken
from g2g_core.metrics.alignment import align, project, stretches
from g2g_core.metrics.scores import score_graphs
from g2g_core.metrics.vote import vote
from g2g_core.models.spacy_parser import run_pipeline
from g2g_core.project.round_record import Request
from g2g_core.review.queues import disputed_queue
from g2g_core.rounds import opinions
from g2g_core.rounds.opinions import imported_sentences, remove_opinion, store_opinion
from g2g_core.search.view import CorpusView
from tests.samples import SHARED_DATA, demo, entry_of, guesses_of, needs_shared_data, submit


def chain(text, **fields):
    words = tuple(map(Word, text.split()))
    return Sentence(words=words, tree=Graph.of((n, n + 1, "x" if n else "root") for n in range(len(words))), **fields)


GOLD = [chain("I can not go"), chain("See you")]
OTHER = [chain("I cannot go See you")]


def test_words_are_aligned_by_characters():
    assert align(GOLD, OTHER) == {(0, 1): (0, 1), (0, 3): (0, 4), (0, 4): (1, 1), (0, 5): (1, 2)}
    contracted = chain("I can nt go See you", multiword_tokens=(MultiwordToken(2, 3, Word("cannot")),))
    assert align(GOLD, [contracted])[0, 2] == (0, 2)
    assert score(GOLD, OTHER)["las"] == pytest.approx(100 * 2 * 2 / 11)
    with pytest.raises(G2GError, match="the text goes on “yon”"):
        align(GOLD, [chain("yon")])


def test_stretches_give_the_graphs_that_aligning_the_whole_text_would():
    rng = random.Random(0)

    def cut(text):
        marked = "".join(letter + rng.choice(["", "", " ", " ", "|"]) for letter in text)
        return [chain(part) for part in marked.split("|") if part]

    for text in ("".join(rng.choices("ab", k=rng.randrange(1, 30))) for _ in range(200)):
        ours, theirs = cut(text), cut(text)
        whole = project(len(ours), theirs, "tree", align(ours, theirs))
        assert [graph for one in stretches(ours, theirs) for graph in one.graphs("tree")] == whole
    with pytest.raises(G2GError, match="line 7: the text goes on “ayyou” here but “eeyou” in the other"):
        stretches(GOLD, [GOLD[0], chain("Say you", line=7, file="f")])


def test_agreement_is_given_with_and_without_alignment():
    found = agree([*GOLD, chain("Bye")], [*OTHER, chain("Bye")])
    assert (found.measures["las"].support, found.without_alignment.measures["las"].support) == (3, 1)
    assert any("5 of 6 words were aligned" in note for note in found.notes)
    assert any("2 sentences have the same words in no other file" in note for note in found.notes)


@needs_shared_data
@pytest.mark.parametrize(
    ("name", "las"),
    [
        ("HIT-SCIR-18", 87.73),
        ("Stanford-18", 85.54),
        ("TurkuNLP-18", 85.44),
        ("UDPipe-Future", 85.02),
        ("Uppsala-18", 84.09),
        ("conll18-baseline", 79.56),
    ],
)
def test_the_official_las_of_conll_2018(name, las):
    gold, system = (read(SHARED_DATA / "conll18-en-pud" / f"{file}.conllu") for file in ("gold", name))
    assert round(score(gold, system)["las"], 2) == las


def test_other_label_sets_are_noticed_mapped_or_ignored():
    ours = demo()[:20]
    theirs = [replace(one, graph=Graph.of(arc._replace(label=f"{arc.label}2") for arc in one.graph)) for one in ours]
    assert "barely overlap" in agree(ours, theirs).notes[0]
    mapping = parse_label_map(
        ["# theirs ours", *(f"{arc.label}2;{arc.label}" for one in ours for arc in one.graph)], "map"
    )
    for found in (agree(ours, theirs, label_map=mapping), agree(ours, theirs, labelled=False)):
        assert (found.measures["lf"].value, found.notes) == (100, [])
    with pytest.raises(G2GError, match="map, line 2"):
        parse_label_map(["a b", "a c"], "map")


def test_voting_follows_weights_and_gives_a_tree():
    left, right = Graph.of([(0, 1, "root"), (1, 2, "a")]), Graph.of([(2, 1, "b"), (0, 2, "root")])
    assert vote([left, right, right], [1, 1, 1], 2, tree=True) == right
    assert vote([left, right, right], [3, 1, 1], 2, tree=True) == left
    assert vote([left, right], [1, 1], 2, tree=True) == left
    both = Graph.of([*left, *right])
    assert vote([left, right, both, None], [1, 1, 1, 1], 2, tree=False) == both
    assert combine([GOLD, OTHER, GOLD])[0] == GOLD


def test_an_imported_opinion_joins_the_agreement(trained):
    view = AgreementView(CorpusView(trained))
    before = view.current()
    assert sorted(before.with_label("AGT")) == sorted(disputed_queue(trained, "AGT").ids)
    assert before.matrix["LS", "GGLT"] == pytest.approx(before.trend["LS", "GGLT"][1])
    pairs = [before.matrix[pair] for pair in before.trend]
    assert len(pairs) == 3 and min(pairs) < before.agreement.measures["lf"].value < max(pairs)
    notes = opinions.import_opinion(trained, "<b>x", demo()[90:105])
    assert "5 sentences are not in the corpus" in notes[0] and "10 of 100" in notes[1]
    found = view.current()
    assert found.parsers == ["LS", "GGLT", "LINEAR", "<b>x"]
    assert set() < set(found.between("LS", "<b>x")) <= set(range(91, 101))
    assert {sum(len(group.disputes) for group in groups) for groups in found.groups.values()} == {
        found.items.disputed().sum()
    }
    assert all(mark.places() for mark in confusion_chart(found).marks[0])
    assert "<b>x" not in report.as_html(trained, found)
    assert view.current(without=["<b>x"]).matrix == before.matrix
    opinions.remove_opinion(trained, "<b>x")
    assert view.current().parsers == before.parsers


def test_spacys_parser_is_an_optional_third_member(trained, new_round):
    opinions.set_trains_spacy(trained, wanted=True)
    new_round(trained)
    found = AgreementView(CorpusView(trained)).current()
    assert found.matrix["LS", "spaCy"] > 30
    sentence, graphs = opinions.all_opinions_on(trained, entry_of(trained, 70))
    assert len(graphs["spaCy"]) == len(graphs["spaCy"].reachable(0)) == len(sentence.words)


def test_an_installed_pipeline_is_run_on_the_text(trained, tmp_path):
    language = spacy.blank("en")
    language.add_pipe("parser", config={"min_action_freq": 1})
    example = Example.from_dict(language.make_doc("cats purr"), {"heads": [1, 1], "deps": ["nsubj", "ROOT"]})
    language.initialize(lambda: [example])
    language.to_disk(tmp_path / "pipeline")
    corpus = opinions.imported_sentences(trained)
    parses = list(run_pipeline(str(tmp_path / "pipeline"), (sentence.text for sentence in corpus.values())))
    assert opinions.import_by_sentence(trained, "mine", corpus, parses, {}) == [
        "mine has an opinion on 100 of 100 sentences. The next round weighs it."
    ]
    assert "barely overlap" in AgreementView(CorpusView(trained)).current().agreement.notes[0]
    with pytest.raises(G2GError, match="is not installed"):
        list(run_pipeline("no_such_pipeline", ["x"]))


LABELS = sorted({arc.label for sentence in demo()[:50] for arc in sentence.graph if arc.head})
COVERED, ABSTAINED = range(61, 91), range(91, 101)


def gold(number):
    return demo()[number - 1].graph


def junk(number):
    rng, size = random.Random(number), len(demo()[number - 1].words)
    return Graph.of((rng.randint(1, size), node, rng.choice(LABELS)) for node in range(1, size + 1))


def mislabelled(number):
    return Graph.of(arc._replace(label="PAT" if arc.label == "AGT" else "AGT") for arc in gold(number))


def give(project, name, graph_of):
    store_opinion(project, name, {number: graph_of(number) for number in range(1, 91)}, imported_sentences(project))


def shown(project, numbers):
    return [entry_of(project, number).pair.target for number in numbers]


def lf(project):
    return score_graphs(zip(map(gold, COVERED), shown(project, COVERED), strict=True), root=False).labelled.f1


def again(new_round, project):
    """The same parsers each time, so that only the opinions differ."""
    return new_round(project, Request(like=1, from_scratch=True, force=True))


def test_an_opinion_counts_as_far_as_it_has_earned_and_teaches_the_parsers_if_it_is_better(trained, new_round):
    first, before, lf_before = trained.report(1), shown(trained, range(61, 101)), lf(trained)
    give(trained, "junk", junk)
    give(trained, "copies the answers", lambda number: gold(number) if number <= 50 else junk(number))
    report = again(new_round, trained)
    assert [record.weights.counts for record in report.opinions.values()] == [False, False]
    assert [(record.judged_on, record.passed_over) for record in report.opinions.values()] == [(10, 40), (0, 50)]
    assert report.scores == first.scores and shown(trained, range(61, 101)) == before

    remove_opinion(trained, "junk")
    give(trained, "good", gold)
    give(trained, "wrong labels", mislabelled)
    report = again(new_round, trained)
    assert report.opinions["good"].weights.label.usual > 2 and report.opinions["wrong labels"].weights.label.most == 0
    assert lf(trained) > lf_before + 15
    assert {name: record.silver for name, record in report.opinions.items() if record.silver} == {"good": 40}
    found = guesses_of(trained, 3)
    assert any(any(found[number].dissent) for number in COVERED) and not any(found[n].dissent for n in ABSTAINED)


def test_an_opinion_on_unreviewed_sentences_earns_its_weight_from_later_corrections(trained, new_round):
    store_opinion(trained, "late", {number: gold(number) for number in range(51, 91)}, imported_sentences(trained))
    before = lf(trained)
    for number in range(51, 61):
        submit(trained, number)
    record = new_round(trained, Request(force=True)).opinions["late"]
    assert (record.judged_on, record.weights.counts) == (10, True) and lf(trained) > before + 15
