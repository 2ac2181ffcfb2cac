import csv
import hashlib
import os
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from html.parser import HTMLParser
from importlib.metadata import version
from pathlib import Path

import pytest

from g2g_core.conversion.preparation import prepare
from g2g_core.conversion.rule_files import load_rules
from g2g_core.edits.rules import current_rules
from g2g_core.exchange.new_projects import create_project
from g2g_core.exchange.release import make_release, write_release, zipped
from g2g_core.exchange.release_parts import PARTS
from g2g_core.formats import files, guideline_toml
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.guideline import Label
from g2g_core.project.backups import back_up, restore
from g2g_core.project.people import Person
from g2g_core.review.audits import newest_findings, newest_sample, start_audit
from g2g_core.store import properties
from tests.edits.changing import add, everything, set_rules
from tests.exchange.colleagues import RULE, edited, fates, sent, take_in
from tests.formats.tools import g2g
from tests.samples import contents_of, demo, entry_of, submit, without_graphs


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.both_databases
def test_a_release_is_whole_true_and_the_same_anywhere(project, tmp_path):
    set_rules(project, RULE)
    start_audit(project, 20, blind=False, seed=0)
    for number in newest_sample(project).waiting:
        submit(project, number)
    submit(project, 1, Graph.of([*demo()[0].graph, (1, 2, "ODD")]), "draft")
    write_release(make_release(project), folder := tmp_path / "out" / "release")
    subprocess.run(["sha256sum", "--check", "--quiet", "SHA256SUMS"], cwd=folder, check=True)
    text = {name: content.decode("utf-8-sig") for name, content in contents(folder).items()}
    assert len(text["SHA256SUMS"].splitlines()) == len(text) - 1

    parts, exported = [files.read(folder / f"{part}.conllu") for part in PARTS], sent(project)
    assert Counter(one for part in parts for one in part) == Counter(exported)
    documents = {one.name: one.document for one in everything(project)}
    assert sum(len({documents[one.id] for one in part}) for part in parts) == len(set(documents.values()))
    rows = list(csv.DictReader(text["label-statistics.csv"].splitlines()))
    assert +Counter({row["label"]: int(row["dev"]) for row in rows}) == Counter(
        a.label for s in parts[1] for a in s.graph
    )
    edited_arcs = len(demo()[0].graph.incoming()[2])
    assert sum(int(row["given"]) for row in rows) == sum(len(one.graph) for one in demo()[:50]) - edited_arcs
    assert newest_findings(project)[1].headline in text["data-sheet.md"] and newest_sample(project).day not in "".join(
        text.values()
    )
    assert "The label ODD" in text["validation.md"]
    assert tuple(load_rules(folder / "rules.grs")) == current_rules(project).rules
    assert guideline_toml.parse(text["guideline.toml"], "") == project.guideline
    assert len(fates(take_in(project, edited(parts[0], 2)))) == 1

    write_release(make_release(project), folder)
    back_up(project, tmp_path / "backup.zip")
    restore(tmp_path / "backup.zip", tmp_path / "copy")
    command = [sys.executable, "-m", "g2g_core.cli", "release", tmp_path / "copy", "-o", tmp_path / "again"]
    subprocess.run(command, env=os.environ | {"TZ": "XXX-14", "PYTHONHASHSEED": "7"}, check=True)
    assert contents(tmp_path / "again") == contents(folder)


def test_users_text_stays_text_and_a_folder_is_replaced_whole_or_not_at_all(project, tmp_path, monkeypatch):
    odd, tags = '</title><script>"&amp;', set()
    with project.database.writing() as transaction:
        labels = [*project.guideline.labels, Label(name=odd, definition=odd, examples=[odd], group=odd)]
        properties.GUIDELINE.set(transaction, project.guideline.changed(name=odd, description=odd, labels=labels))
    submit(project, 60, Graph.of([*entry_of(project, 60).pair.target, (1, 2, odd)]), "draft")
    made, page, said = make_release(project), HTMLParser(), []
    page.handle_starttag, page.handle_data = lambda tag, _: tags.add(tag), said.append
    page.feed(contents_of(made)["guideline.html"].decode())
    assert "script" not in tags and "svg" in tags and said.count(odd) == 9
    assert next(line for line in said if odd in line and "→" in line).endswith("Nobody has checked this arc.")
    assert not any("A person checked" in line for line in said)

    with pytest.raises(G2GError, match="Only a lead"):
        make_release(project.acting_as(Person("judge", "adjudicator")))
    write_release(made, folder := tmp_path / "out" / "release")
    submit(project, 61)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Path, "rename", lambda path, to: 1 / 0 if path.name == "new" else path.replace(to))
        write_release(make_release(project), folder)
    assert contents(folder) == contents_of(made) and list(folder.parent.iterdir()) == [folder]
    (folder / "LICENSE").write_text("mine")
    with pytest.raises(G2GError, match="other files"):
        write_release(made, folder)


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["en-ud-train.conllu", "en-ud-dev.conllu", "en-ud-test.conllu", "latest.conllu"], [20, 10, 10]),
        (["train/a.conllu", "test/b.conllu", "train/c.conllu", "valid/d.conllu"], [20, 10, 10]),
        (["test/all.conllu"] * 4, [32, 4, 4]),
        (["pud-ud-test.conllu"] * 4, [0, 0, 40]),
    ],
)
def test_a_sources_own_split_is_kept(tmp_path, small, names, expected):
    source = [replace(demo()[0], file=names[at // 10], comments=(f"# sent_id = {at}",)) for at in range(40)]
    project = create_project(tmp_path / "p", without_graphs(source), prepare(without_graphs(source), source), small)
    assert [len(part) for part in parts_of(make_release(project)).values()] == expected


def parts_of(release):
    found = {path.stem: files.read(path) for path in release.files if path.suffix == ".conllu"}
    return {part: [] for part in PARTS} | found


def test_a_sentence_keeps_its_part_and_the_test_part_is_checked(project):
    known = {}
    for start in (100, 200, 300, 400):
        parts = parts_of(make_release(project))
        now = {one.id: part for part, own in parts.items() for one in own}
        assert len(now) == start and known.items() <= now.items() and list(parts) == list(PARTS) and all(parts.values())
        assert {one.comment("g2g_status") for one in parts["test"]} == {"accepted"}
        known = now
        add(project, without_graphs(demo()[start : start + 100]))
    first = parts["test"][0]
    submit(project, [one.id for one in demo()].index(first.id) + 1, Graph(first.graph.arcs[1:]), "draft")
    assert [one.id for one in parts_of(make_release(project))["test-unchecked"]] == [first.id]
    assert parts_of(make_release(project, test_part="any"))["test"][0].id == first.id


def test_a_release_states_its_origin_and_only_a_lead_downloads_it(project, tmp_path):
    def readme(*options):
        g2g("release", project.folder, "-o", tmp_path / "out", *options)
        return (tmp_path / "out" / "README.md").read_text("utf-8")

    files.write(without_graphs(demo()[100:103]), more := tmp_path / "more.conllu")
    g2g("add", project.folder, more)
    checksum = hashlib.sha256(more.read_bytes()).hexdigest()
    said = readme("--licence", "CC BY-SA 4.0", "--citation", "@misc{a_b,\n title={<A>}}")
    for text in (version("g2g-annotator"), f"more.conllu | {checksum}", "CC BY-SA 4.0", "    @misc{a_b,\n"):
        assert text in said
    files.write(without_graphs(demo()[100:102]), more)
    g2g("add", project.folder, more, "--new-release", "--yes")
    assert hashlib.sha256(more.read_bytes()).hexdigest() in readme()
    g2g("undo", project.folder, "--yes")
    assert readme() == said
    with pytest.raises(G2GError, match="Only a lead"):
        zipped(project.acting_as(Person("demoted", "annotator")), make_release(project))
