"""What a colleague does to an export, and what the project then says."""

import subprocess
from dataclasses import replace

from g2g_core.edits.bulk import carry_out
from g2g_core.exchange.export import export, record_export
from g2g_core.exchange.imports import import_change, plan_import
from g2g_core.formats import conllu
from g2g_core.graphs.graph import Graph
from g2g_core.store import revisions
from tests.edits.changing import publish
from tests.samples import entry_of

RULE = "rule det { pattern { e: H -[mDEPD]-> W; W [upos=DET] } commands { e.label = FEAT } }"


def git(folder, *arguments, by="Lead", check=True):
    command = ["git", "-c", f"user.name={by}", "-c", "user.email=", *arguments]
    return subprocess.run(command, cwd=folder, check=check, capture_output=True, text=True).stdout.strip()


def recorded(project, **options):
    exported = list(export(project, given_out=(versions := []), **options))
    record_export(project, versions)
    return exported


def sent(project, **options):
    return conllu.parse(conllu.serialize(recorded(project, **options)), "sent.conllu")


def unmarked(sentences):
    """Without version marks, as an earlier release exported them."""
    return [one.with_comment("g2g_version", None) for one in sentences]


def take_in(project, read, name="ann", accept=False):
    plan = plan_import(project, read, name, accept=accept)
    carry_out(project, import_change(project, plan))
    return plan


def fates(plan):
    return {one.entry.id: one.fate for one in plan.corrections}


def changed(graph, label="TIME", which=0):
    """With another label on one arc."""
    arc = [arc for arc in graph if arc.head and arc.label != label][which]
    return Graph.of(one._replace(label=label) if one == arc else one for one in graph)


def edited(read, *numbers, **how):
    return [replace(one, graph=changed(one.graph, **how)) if at in numbers else one for at, one in enumerate(read, 1)]


def another_round(project, label="LOC", numbers=range(51, 101)):
    pairs = {number: entry_of(project, number).pair for number in numbers}
    publish(project, {key: pair.with_target(changed(pair.target, label, -1)) for key, pair in pairs.items()})


def last_revision(project):
    with project.database.reading() as transaction:
        return revisions.last_id(transaction)
