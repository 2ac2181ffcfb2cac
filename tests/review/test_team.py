import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from g2g_core.active.plan import Plan
from g2g_core.edits.bulk import carry_out
from g2g_core.edits.guideline import add_labels, edit_guideline
from g2g_core.evaluation.experiments import start_comparison
from g2g_core.evaluation.team import assign, open_comments, people_agreement, resolve_comment, take_back, team_standing
from g2g_core.exchange.new_projects import folder_for
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import Graph
from g2g_core.project import accounts, backups, jobs
from g2g_core.project.accounts import holder_of, key_of, sign_in, sign_out, vouch
from g2g_core.project.double_share import set_double_share
from g2g_core.project.people import Person
from g2g_core.review import audits, queues
from g2g_core.review.cards import cards
from g2g_core.review.changes import NewComment
from g2g_core.review.history import versions
from g2g_core.review.queues import conflict_queue, upcoming
from g2g_core.review.saves import save
from g2g_core.rounds import opinions, queue_order, rollback, schedule
from g2g_core.store import accounts as stored_accounts
from tests.edits.changing import planned, release, undo
from tests.samples import change_to, demo, entry_of, submit

pytestmark = pytest.mark.both_databases

GOLD = demo()[59].graph
ODD = next(arc for arc in GOLD if arc.head)
OTHER = Graph.of(arc._replace(label="MATL") if arc == ODD else arc for arc in GOLD)


def test_signing_in_and_out(project):
    with pytest.raises(G2GError, match="g2g user add"):
        accounts.check_exposure(project, "0.0.0.0")
    with pytest.raises(G2GError, match="needs a lead"):
        accounts.add_account(project, "Équipe", "annotator", "long enough")
    accounts.add_account(project, "Équipe", "lead", "long enough")
    accounts.check_exposure(project, "0.0.0.0")
    with project.database.reading() as transaction:
        assert stored_accounts.all_accounts(transaction)[0].password_hash.startswith("$argon2id$")
    first, second = (sign_in(project, " éQUIPE", "long enough") for _ in range(2))
    assert (holder_of(project, key_of(first)), holder_of(project, key_of(""))) == (Person("Équipe", "lead"), None)
    sign_out(project, first)
    assert not holder_of(project, key_of(first)) and holder_of(project, key_of(second))
    accounts.change_account(project, "Équipe", password="another one")
    assert not holder_of(project, key_of(second))


@pytest.mark.both_databases
def test_a_sign_out_reaches_every_tab_and_every_action_that_was_prepared_before(project):
    accounts.add_account(project, "lead", "lead", "long enough")
    tabs = [sign_in(project, "lead", "long enough", browser) for browser in ("here", "here", "elsewhere")]
    keys = [*map(key_of, tabs), vouch(project, "Lead", "a proof", time.time())]
    views = [project.acting_as(Person("lead", "lead"), partial(holder_of, project, key)) for key in keys]
    sign_out(views[0], tabs[0])
    assert vouch(project, "Lead", "a proof", time.time()) == keys[3]
    for view in (views[0], views[1], views[3]):
        with pytest.raises(G2GError, match="no longer signed in"):
            set_double_share(view, 1)
    assert holder_of(project, vouch(project, "Lead", "a new proof", time.time()))

    with pytest.raises(G2GError, match="needs a lead"):
        accounts.change_account(views[2], "lead", role="annotator", password="another one")
    assert sign_in(project, "lead", "long enough")
    accounts.add_account(views[2], "other", "lead", None)
    accounts.change_account(views[2], "lead", role="annotator")
    with pytest.raises(G2GError, match="Only a lead"):
        set_double_share(views[2], 1)


@pytest.mark.parametrize("name", ["lead", "nobody"])
def test_repeated_failures_are_slowed_whether_or_not_the_name_exists(project, name, monkeypatch):
    accounts.add_account(project, "lead", "lead", "long enough")
    now = time.time()
    monkeypatch.setattr(time, "time", lambda: now)
    for _ in range(3):
        with pytest.raises(G2GError, match="name or the password is wrong"):
            sign_in(project, name, "a guess")
    with pytest.raises(G2GError, match="Too many"):
        sign_in(project, name, "long enough")
    now += 5
    assert sign_in(project, "lead", "long enough")


def test_roles_hold_without_any_page(team, tmp_path):
    for_leads = [
        schedule.start_round,
        audits.close_audit,
        lambda one: jobs.cancel(one, schedule.ROUND, 1),
        lambda one: rollback.use_round(one, 0),
        lambda one: queue_order.set_plan(one, Plan()),
        lambda one: one.set_settings(one.settings),
        lambda one: audits.start_audit(one, 20),
        lambda one: audits.set_goal(one, 99),
        lambda one: edit_guideline(one, {}),
        lambda one: accounts.add_account(one, "new", "lead", None),
        lambda one: accounts.change_account(one, "one", role="lead"),
        lambda one: accounts.change_account(one, "lead", password="long enough"),
        lambda one: accounts.remove_account(one, "two"),
        lambda one: assign(one, "one", 5),
        lambda one: take_back(one, "one"),
        lambda one: set_double_share(one, 1),
        lambda one: opinions.remove_opinion(one, "other"),
        lambda one: opinions.store_opinion(one, "other", {}, {}),
        lambda one: opinions.set_trains_spacy(one, wanted=True),
        start_comparison,
        lambda one: release(one, demo()[:3]),
        lambda one: backups.back_up(one, tmp_path / "backup.zip"),
    ]
    for_judges = [
        conflict_queue,
        lambda one: carry_out(one, planned(one, "pattern { H -[mPUNC]-> W }", "mDEPD")[1]),
        undo,
        lambda one: add_labels(one, ["NEW"]),
    ]
    for member, actions in ((team.judge, for_leads), (team.one, for_leads + for_judges)):
        for action in actions:
            with pytest.raises(G2GError, match="may do that"):
                action(member)
    for action in for_judges:
        action(team.judge)
    with pytest.raises(G2GError, match="has one project"):
        folder_for("another", team.lead.person)
    with pytest.raises(G2GError, match="needs a lead"):
        accounts.change_account(team.lead, "lead", role="annotator")


def test_people_asking_at_once_get_different_sentences_until_leases_expire(team, monkeypatch):
    best = upcoming(team.lead.acting_as(Person("owner", "lead", in_team=False)), None, None, 4)
    people = [team.one.acting_as(Person(f"person {number}", "annotator")) for number in range(10)]
    with ThreadPoolExecutor(10) as pool:
        offered = list(pool.map(lambda one: upcoming(one, None, None, 4), people))
    assert len({number for ids in offered for number in ids}) == 40
    assert [upcoming(one, None, None, 4) for one in people] == offered
    assert "may be working on" in cards(team.one, best[:1])[0].note
    later = time.time() + queues.LEASE_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert upcoming(team.one, None, None, 4) == best


def test_a_batch_is_one_persons_until_done_or_taken_back(team):
    assert assign(team.lead, "one", 5) == 5
    batch = upcoming(team.one, None, None, 5)
    assert not set(batch) & set(upcoming(team.two, None, None, 40))
    submit(team.one, batch[0])
    [member] = [one for one in team_standing(team.lead) if one.name == "one"]
    assert (member.batch, member.effort.sentences) == (4, 1)
    take_back(team.lead, "one")
    assert upcoming(team.judge, None, None, 4) == batch[1:]


def test_two_people_are_blind_to_each_other_and_equal_versions_are_accepted(team):
    set_double_share(team.lead, 1)
    [before] = cards(team.two, [60])
    submit(team.one, 60, OTHER)
    save(team.one, NewComment(writer="tab", number=1, sentence=60, text="I chose MATL"))
    assert cards(team.two, [60]) == [before] and open_comments(team.two) == []
    assert [one.revision for one in versions(team.two, entry_of(team.two, 60))] == [None]
    assert upcoming(team.two, None, None, 1) == [60] and 60 not in upcoming(team.one, None, None, 60)
    assert not entry_of(team.lead, 60).accepted and cards(team.one, [60])[0].status == "accepted"
    submit(team.two, 60, OTHER)
    entry = entry_of(team.lead, 60)
    assert (entry.accepted, entry.author, entry.pair.target) == (True, "one and two", OTHER)
    [comment] = open_comments(team.two)
    with pytest.raises(G2GError, match="may do that"):
        resolve_comment(team.two, comment)
    resolve_comment(team.one, comment)
    assert open_comments(team.lead) == []


def test_a_reopened_version_returns_to_its_authors_queue(team):
    set_double_share(team.lead, 1)
    submit(team.one, 60, GOLD)
    submit(team.one, 60, OTHER, "draft")
    submit(team.two, 60, OTHER)
    assert not entry_of(team.lead, 60).accepted and upcoming(team.one, None, None, 1) == [60]


def test_a_conflict_is_not_trained_on_until_an_adjudicator_settles_it(team):
    set_double_share(team.lead, 1)
    submit(team.one, 60, GOLD)
    submit(team.two, 60, OTHER)
    assert conflict_queue(team.judge).ids == [60] and 60 not in upcoming(team.judge, None, None, 60)
    [card] = cards(team.judge, [60])
    assert set(map(tuple, card.document.target)) == set(GOLD) - {ODD} and card.doubtful == [ODD.dependent]
    assert [list(rival.parsers) for rival in card.rivals[ODD.dependent]] == [["one"], ["two"]]
    assert save(team.one, change_to(entry_of(team.one, 60), GOLD, adjudicating=True)).outcome == "conflict"
    save(team.judge, change_to(entry_of(team.judge, 60), OTHER, "draft", adjudicating=True))
    assert entry_of(team.lead, 60).stored.status == "conflict" and len(team.lead.parallel_set()) == 50
    save(team.judge, change_to(entry_of(team.judge, 60), GOLD, adjudicating=True))
    assert submit(team.two, 60, OTHER).outcome == "conflict"
    entry = team.lead.parallel_set()[-1]
    assert (entry.stored.status, entry.pair.target) == ("approved", GOLD) and not list(backups.faults(team.lead))
    found, arcs = people_agreement(team.lead), len(GOLD)
    assert found.pairs["one", "two"] == (pytest.approx(100 * (arcs - 1) / arcs), 1) and ("one", "LS") in found.pairs
