"""A small corpus of predicates with senses."""

from dataclasses import replace

from g2g_core.conversion.preparation import prepare
from g2g_core.edits.guideline import edit_guideline
from g2g_core.exchange.new_projects import create_project
from g2g_core.formats import conllu
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.lexicon import Lexicon, Sense, Use
from g2g_core.graphs.pair import Layers
from g2g_core.models.config import Settings
from g2g_core.store import lexicons
from tests.edits.changing import publish
from tests.samples import entry_of

WITH_SENSES = Layers("tree", "graph", senses=True)
_TEXT = """\
# sent_id = s{number}
1\tAnn\tAnn\tPROPN\t_\t_\t3\tnsubj\t3:ARG0\t_
2\thas\thave\tAUX\t_\t_\t3\taux\t_\tSense=have.01
3\ttold\ttell\tVERB\t_\t_\t0\troot\t0:root\tSense={sense}
4\ttale{number}\ttale\tNOUN\t_\t_\t3\tobj\t3:ARG1\t_

"""


def told(number, sense="tell.01"):
    """ "Ann has told tale1". Word 3 has the arcs and this sense; word 2 is a predicate with no arcs."""
    return conllu.parse(_TEXT.format(number=number, sense=sense), "told.conllu")[0]


def told_pair(number, sense="tell.01"):
    return WITH_SENSES.paired(told(number, sense), told(number, sense))


def as_source(sentence):
    return replace(sentence.with_words(word._replace(misc="_") for word in sentence.words), graph=Graph())


def project_with_senses(folder, size=6):
    """Sentence 1 is given. A round has predicted the others, with the sense tell.02."""
    source = [as_source(told(number)) for number in range(1, size + 1)]
    project = create_project(folder, source, prepare(source, [told(1)]), Settings())
    publish(project, {number: told_pair(number, "tell.02") for number in range(2, size + 1)})
    return project


def allow_several_heads(project):
    edit_guideline(project, {"rules": project.guideline.rules.model_dump() | {"single_head": False}})
    return project


def give_lexicon(project):
    """As from a file, with two senses of "tell"."""
    glosses = {"tell.01": "pass on", "tell.02": "tell apart"}
    senses = [Sense(name, gloss, (Use("tell", "VERB"),)) for name, gloss in glosses.items()]
    with project.database.writing() as transaction:
        lexicons.replace(transaction, Lexicon(senses, "frames.zip"))


def with_sense(graph, word, sense):
    return graph.with_senses(dict(graph.senses) | {word: sense})


def sense_of(project, number, word=3):
    return entry_of(project, number).pair.target.sense_of(word)
