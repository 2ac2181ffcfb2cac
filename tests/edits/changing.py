"""Bulk changes in one call each, and edits to a source."""

from dataclasses import replace

from g2g_core.edits import segmentation
from g2g_core.edits import segmentation as resegmentation
from g2g_core.edits.bulk import carry_out
from g2g_core.edits.labels import plan_relabelling
from g2g_core.edits.rewrites import decision_change, plan_rewrite
from g2g_core.edits.rules import plan_replacement
from g2g_core.edits.source_updates import plan_addition, plan_release
from g2g_core.edits.sources import source_change
from g2g_core.edits.undo import plan_undo
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.prediction import Prediction
from g2g_core.graphs.sentence import Word
from g2g_core.patterns.pattern import parse_pattern
from g2g_core.patterns.rewrite import Rewrite
from g2g_core.patterns.rules import parse_rules
from g2g_core.search.groups import Ends, grouped
from g2g_core.search.hits import search
from g2g_core.search.view import CorpusView
from g2g_core.store import jobs, predictions, properties, rounds, sentences


def add(project, new):
    return carry_out(project, source_change(project, plan_addition(project, new)))


def release(project, new, broken=()):
    return carry_out(project, source_change(project, plan_release(project, new, broken)))


def planned(project, pattern, label, action="relabel", **options):
    """The pattern names the arc's ends H and W."""
    hits = search(CorpusView(project).entries(), pattern)
    return plan_rewrite(project, hits, pattern, Rewrite(action, "H", "W", label), **options)


def rewrite(project, pattern, label, **options):
    return carry_out(project, planned(project, pattern, label, **options)[1])


def set_rules(project, text):
    """Gives what `g2g rules` would print."""
    plan = plan_replacement(project, parse_rules(text, "rules.grs"), CorpusView(project).with_examples(), "rules.grs")
    plan.carry_out(project)
    return "\n".join([*plan.lines, *plan.notes])


def relabel(project, old, new):
    return carry_out(project, plan_relabelling(project, old, new).change)


def groups_of(project, text, *keys):
    hits, pattern = search(CorpusView(project).entries(), text), parse_pattern(text)
    return grouped(project, hits, pattern, Ends.of(pattern), keys or ["Label"])[0]


def decide(project, lines, label=None):
    return carry_out(project, decision_change(project, lines, label))


def mend(project, kind, sentence_id, **fields):
    return resegmentation.resegment(project, segmentation.plan(project, segmentation.Wish(kind, sentence_id, **fields)))


def undo(project, change_id=None):
    return carry_out(project, plan_undo(project, change_id)[1])


def publish(project, pairs):
    """A round that predicts these targets, with no training."""
    with project.database.writing() as transaction:
        jobs.finish(transaction, job := jobs.add(transaction, rounds.JOB_KIND, {}), "done")
        number = rounds.add(transaction, job)
        guesses = {key: Prediction(pair.target, (0.5,) * pair.sentence.size) for key, pair in pairs.items()}
        predictions.add(transaction, number, guesses, {key: pair.sentence for key, pair in pairs.items()})
        rounds.record(transaction, number, "published", {})
        predictions.show(transaction, number, dict.fromkeys(pairs, 1.0))
        properties.WHOLE_ROUNDS.set(transaction, list(range(1, number + 1)))
    return number


def everything(project):
    with project.database.reading() as transaction:
        return list(sentences.everything(transaction))


def relabelled(sentence, label="dep"):
    return replace(sentence, tree=Graph.of(arc._replace(label=label) if arc.head else arc for arc in sentence.tree))


def longer(sentence, form="Well"):
    """With a word before the first, which moves every arc."""
    top = sentence.tree.outgoing()[0][0].dependent
    tree = sentence.tree.renumbered({0: 0} | {node: node + 1 for node in range(1, sentence.size + 1)})
    words = (Word(form, upos="INTJ"), *sentence.words)
    return replace(sentence, words=words, tree=Graph.of([*tree, (top + 1, 1, "discourse")]), multiword_tokens=())


def shorter(sentence):
    """Without its first word that heads nothing."""
    leaf = min(set(range(1, sentence.size + 1)) - {arc.head for arc in sentence.tree})
    numbers = {node: node - (node > leaf) for node in range(sentence.size + 1) if node != leaf}
    words = sentence.words[: leaf - 1] + sentence.words[leaf:]
    return replace(sentence, words=words, tree=sentence.tree.renumbered(numbers), multiword_tokens=())
