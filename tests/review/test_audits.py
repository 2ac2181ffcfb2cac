import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from g2g_core.active import sampling
from g2g_core.cli.main import app_for
from g2g_core.exchange.data_sheet import data_sheet
from g2g_core.exchange.export import export
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import Graph
from g2g_core.metrics.scores import score_graphs
from g2g_core.review import audits
from g2g_core.review.cards import cards
from g2g_core.review.changes import Skip
from g2g_core.review.history import versions
from g2g_core.review.queues import audit_queue, upcoming
from g2g_core.review.saves import save
from g2g_core.search.hits import Filters
from g2g_core.search.view import CorpusView
from tests.samples import demo, entry_of, submit

pytestmark = pytest.mark.both_databases


@given(st.lists(st.tuples(st.booleans(), st.floats(0, 9)), min_size=1, max_size=150), st.integers(20, 120))
def test_the_strata_divide_the_sentences_and_each_is_sampled(sentences, size):
    disputed, expected = zip(*sentences, strict=True)
    strata, counts = sampling.stratify(disputed, np.array(expected), size)
    assert sorted(at for stratum in strata for at in stratum) == list(range(len(sentences)))
    assert all(len({disputed[at] for at in stratum}) == 1 for stratum in strata)
    assert all(min(2, len(stratum)) <= count <= len(stratum) for stratum, count in zip(strata, counts, strict=True))
    assert sum(counts) == min(size, len(sentences))


def test_the_estimate_is_unbiased_and_its_interval_covers():
    rng = np.random.default_rng(0)
    expected = rng.gamma(0.3, 1, 3000)
    errors = 2 * rng.poisson(expected + 0.02)
    strata, counts = sampling.stratify(list(expected > 1), expected, 100)
    ratios, covered = [], 0
    for _ in range(400):
        drawn, numbers = map(list, zip(*sampling.draw(strata, counts, rng), strict=True))
        estimate = sampling.total_outside([len(one) for one in strata], numbers, errors[drawn])
        left = errors.sum() - errors[drawn].sum()
        ratios.append(estimate.value / left)
        covered += estimate.low <= left <= estimate.high
    assert np.mean(ratios) == pytest.approx(1, abs=0.03) and 0.93 <= covered / 400 <= 0.99


def test_a_sample_without_errors_does_not_prove_a_perfect_corpus():
    assert sampling.total_outside([1000], [0] * 50, [0] * 50).high > 50


@pytest.mark.parametrize("strata", [[0, 0, 1], [1, 1, 2], [0, 2], [2, 2]])
def test_a_stratum_that_lost_its_sample_is_estimated_with_its_neighbour(strata):
    found = sampling.total_outside([10, 10, 10], strata, [3] * len(strata))
    assert found.low <= found.value == 3 * (30 - len(strata)) < found.high


def test_an_audit_from_the_draw_to_the_data_sheet(trained, new_round):
    audits.start_audit(trained, 30, seed=0)
    ids = list(audit_queue(trained).ids)
    assert len(ids) == 30 and min(ids) > 50 and not set(ids) & set(upcoming(trained, None, None, 100))
    assert not any(card.document.target or card.doubtful or card.options for card in cards(trained, ids))
    for number in ids:
        assert audits.findings(audits.newest_sample(trained)) is None
        submit(trained, number)
    found = audits.findings(audits.newest_sample(trained))
    graphs = ((demo()[number - 1].graph, entry_of(trained, number).pair.target) for number in range(1, 101))
    assert found.lf.low < score_graphs(graphs, root=False).labelled.f1 < found.lf.high < 100
    assert sum(one.value for one in found.by_label.values()) == pytest.approx(found.errors.value)
    unread = [number for number in range(51, 101) if number not in ids]
    graphs = ((demo()[number - 1].graph, entry_of(trained, number).pair.target) for number in unread)
    assert found.unread_lf.low < score_graphs(graphs, root=False).labelled.f1 < found.unread_lf.high < found.lf.low
    assert [found.verdict(goal) for goal in (50, found.lf.value, 99.9)] == ["met", "too close to tell", "not met"]
    assert 0 < found.review_left(97, found.errors.value)[0] < found.review_left(100, found.errors.value)[0] == 20

    report = new_round(trained)
    assert len(report.trained_on) == 40 and 40 < report.on_audit[0] < found.lf.low
    audits.set_goal(trained, 99.9)
    sheet = data_sheet(trained)
    for text in ("person | 30 |", "not checked | 20 |", "set | 50 |", f"LF {found.lf.value:.2f}", "99.9 is not met"):
        assert f"LF {found.unread_lf.value:.2f}" in sheet.partition("for the whole corpus")[2] and "upper" not in sheet
        assert text in sheet
    audits.close_audit(trained)
    report = new_round(trained)
    assert (len(report.trained_on), report.on_audit) == (70, None)


def test_every_audit_keeps_its_estimate_whatever_follows(trained):
    def estimates():
        return [(found := audits.findings(one)) and found.lf for one in audits.samples(trained)]

    kept = []
    for seed in (0, 1):
        audits.start_audit(trained, 20, blind=False, seed=seed)
        assert estimates() == [None, *kept] and all(f"LF {lf.value:.2f}" in data_sheet(trained) for lf in kept)
        ids = audits.newest_sample(trained).waiting
        for number in ids:
            submit(trained, number)
        kept = estimates()
        submit(trained, ids[0], Graph(), "draft")
        assert all(kept) and estimates() == kept and not audits.newest_sample(trained).loss_on_closing
        audits.close_audit(trained)
        submit(trained, ids[1], Graph.of((h, d, "TIME" if h else label) for h, d, label in demo()[ids[1] - 1].graph))
        assert entry_of(trained, ids[1]).accepted and estimates() == kept

    def g2g(*options):
        return CliRunner().invoke(app_for("audit"), ["audit", str(trained.folder), *options])

    listed = g2g("--draw", "20").stdout
    assert all(f"LF {lf.value:.2f}" in listed for lf in kept)
    sample = audits.newest_sample(trained)
    assert sample.audit.blind
    for closing in (["--close"], ["--draw", "20"]):
        refused = g2g(*closing)
        assert refused.exit_code and "can never give an estimate" in refused.stderr
        assert audits.newest_sample(trained) == sample
    assert not g2g("--close", "--yes").exit_code
    for number in audits.newest_sample(trained).waiting:
        submit(trained, number)
    assert estimates() == [None, *kept]
    assert g2g("--goal", "0.95").exit_code and audits.goal_of(trained) is None


def test_accepting_what_is_shown_gives_only_an_upper_bound(project):
    def g2g(*options):
        return CliRunner().invoke(app_for("audit"), ["audit", str(project.folder), *options]).stdout

    g2g("--draw", "20", "--no-blind", "--goal", "50")
    for card in cards(project, audit_queue(project).ids):
        submit(project, card.id, Graph.of(card.document.target))
    for said in (g2g(), data_sheet(project)):
        assert "upper bound" in said and "at most LF 100.00" in said and "50 is not confirmed" in said
    assert "goal" not in g2g("--no-goal") and audits.goal_of(project) is None


def test_a_blind_audit_hides_its_graphs_everywhere_and_leaves_none_half_drawn(team):
    lead, view = team.lead, CorpusView(team.lead)
    with pytest.raises(G2GError, match="at least 20"):
        audits.start_audit(lead, 5)
    for number in range(51, 101):  # as if someone had once edited an arc
        submit(team.two, number, kind="draft" if number % 2 else "skipped")

    def seen():
        found = view.entries(), view.with_examples(), view.worked_out("all", list)
        hits = view.find(Filters(), "pattern { H -> W }"), view.find(Filters(), among=range(1, 101))
        names = [{entry.name for entry in some} for some in (*found, *([hit.entry for hit in own] for own in hits))]
        assert all(own == {one.id for one in export(team.judge)} for own in names)
        return len(names[0])

    assert seen() == 100
    audits.start_audit(lead, 20)
    begun, passed, done, *_ = ids = audit_queue(lead).ids
    before = list(export(lead))
    assert (seen(), len(before)) == (80, 100)
    save(team.one, Skip(writer="tab", number=1, sentence=passed, base=entry_of(lead, passed).revision_id))
    for card in cards(team.one, ids):
        assert not (card.document.target or card.provenance or versions(lead, entry_of(lead, card.id)))
    for size in (1, 2):
        few = Graph(demo()[begun - 1].graph.arcs[:size])
        assert submit(team.one, begun, few, "draft").outcome == "saved"
        assert Graph.of(cards(team.two, [begun])[0].document.target) == few
    assert submit(team.one, begun, few).outcome == "invalid" and list(export(lead)) == before
    submit(team.one, done, few, "skipped")
    assert done in upcoming(team.one, audit_queue(lead), None, 20)
    submit(team.one, done)
    assert seen() == 81 and done not in audit_queue(lead).ids

    audits.close_audit(lead)
    assert seen() == 100 and [one.graph for one in export(lead)] == [one.graph for one in before]
    assert few in [version.pair.target for version in versions(lead, entry_of(lead, begun))]
    assert submit(team.one, begun).outcome == "saved"
