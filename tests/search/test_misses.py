from g2g_core.edits.bulk import carry_out
from g2g_core.edits.labels import plan_relabelling
from g2g_core.search.hits import Filters
from g2g_core.search.misses import why_empty
from g2g_core.search.view import CorpusView


def test_an_empty_search_says_why(project):
    carry_out(project, plan_relabelling(project, "PAT", "PATIENT").change)
    view = CorpusView(project)
    for label, filters, cause in (
        ("nsubj", {}, "nsubj is a label of the source, not of the target. Write -[source:nsubj]->."),
        ("source:AGT", {}, "AGT is a label of the target"),
        ("agt", {}, "did you mean AGT?"),
        ("PAT", {}, "PAT is now called PATIENT."),
        ("odd", {}, "No arc of the target has the label odd."),
        ("AGT", {"flagged": True}, "The filters leave out all"),
        ("AGT", {"text": "mDEPD"}, "mDEPD is a label, but was looked for in the text"),
    ):
        search = Filters(**filters), f"pattern {{ H -[{label}]-> W }}"
        [said] = why_empty(view, *search)
        assert not view.find(*search) and cause in said
