import ast
import sys

import pytest
from streamlit.testing.v1 import AppTest

from g2g_core.graphs.errors import G2GError
from g2g_core.project.double_share import double_share, set_double_share
from g2g_core.project.paths import APP_FOLDER, projects_folder
from pages.shared.text import explained, plain


def share_page(project):
    import streamlit as st

    from g2g_core.project.double_share import double_share, set_double_share
    from pages.shared.actions import action, open_desk, save_widget, show_message
    from pages.shared.widget_state import over_saved

    show_message(new_page=False)
    open_desk(project, new_page=False)
    saved = double_share(project)
    share = st.number_input("Share", value=saved, key=over_saved("share", saved))
    action("Set", lambda: set_double_share(project, share) or f"Set to {share}")
    action("Halve", lambda: set_double_share(project, saved / 2) or "Halved", seen=saved)
    if (slid := st.slider("Slid", 0.0, 2.0, saved, key=over_saved("slid", saved))) != saved:
        save_widget("slid", saved, lambda: set_double_share(project, slid))


def press(app, label):
    return next(one for one in app.button if one.label == label).click().run()


def test_an_action_keeps_every_change_and_acts_only_on_what_was_seen(project, monkeypatch):
    # Streamlit leaves its script as `__main__`, which later tests' child processes would run.
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    signed_in = [project.person]
    app = AppTest.from_function(share_page, args=[project.acting_as(project.person, lambda: signed_in[0])])
    app.run(timeout=60)
    for share in (0.2, 0.5, 0.2):
        app.number_input[0].set_value(share)
        assert press(app, "Set").success[0].value == plain(f"Set to {share}")
        assert double_share(project) == share
    set_double_share(project, 0.8)
    assert "has changed since" in press(app, "Halve").error[0].value
    assert app.number_input[0].value == double_share(project) == 0.8
    assert press(app, "Halve").number_input[0].value == double_share(project) == 0.4

    for slid, stored in ((0.1, 0.1), (0.4, 0.4), (2.0, 0.4)):
        assert app.slider[0].set_value(slid).run().slider[0].value == double_share(project) == stored
    app.number_input[0].set_value(7.0)
    assert "between 0 and 100" in press(app, "Set").error[0].value and app.number_input[0].value == 7
    signed_in[0] = None
    assert "no longer signed in" in press(app, "Halve").error[0].value and double_share(project) == 0.4


@pytest.mark.parametrize("path", sorted((APP_FOLDER / "pages").rglob("*.py")), ids=lambda path: path.name)
def test_no_page_downloads_or_calls_the_core_past_the_check_of_rights(path):
    nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
    imports = [node for node in nodes if isinstance(node, ast.ImportFrom) and node.module.startswith("g2g_core")]
    core = {alias.asname or alias.name for node in imports for alias in node.names}
    for node in nodes:
        if isinstance(node, ast.Attribute) and path.name != "actions.py":
            assert node.attr not in ("download_button", "database")
        if isinstance(node, ast.keyword) and node.arg in ("on_click", "on_change"):
            assert not core & {one.id for one in ast.walk(node) if isinstance(one, ast.Name)}


def test_no_popover_reruns_its_page():
    """A click on a button outside closes it, and that run would stop the button's own: the press would be lost."""
    trees = [ast.parse(path.read_text("utf-8")) for path in (APP_FOLDER / "pages").rglob("*.py")]
    calls = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Call)]
    popovers = [call for call in calls if getattr(call.func, "attr", "") == "popover"]
    assert popovers and not [
        ast.unparse(call) for call in popovers if "on_change" in {one.arg for one in call.keywords}
    ]


def test_an_error_names_no_folder_of_the_server():
    assert explained(G2GError(f"{projects_folder() / 'mine'} already exists.")) == "mine already exists."
    assert "secret" not in explained(PermissionError(13, "Permission denied", "/srv/secret"))
