"""The lead's choices about what later rounds train with."""

from collections.abc import Callable

import streamlit as st

from g2g_core.conversion.encoders import encoder_for, misfit, title_of
from g2g_core.models.config import ENGLISH_ENCODER, MULTILINGUAL_ENCODER, Preset
from g2g_core.project.project import Project
from g2g_core.rounds.settings import corpus_language, retune
from pages.shared.actions import action
from pages.shared.text import plain
from pages.shared.widget_state import over_saved, remembered

PRESETS: dict[Preset, str] = {
    "fast": "For a laptop, and for rounds between spells of reviewing.",
    "thorough": "Every round also learns from the unreviewed sentences, and takes several times as long.",
    "paper": "Fine-tunes the whole encoder. It needs a GPU.",
}
_OTHER = ""
_ENCODERS = {
    ENGLISH_ENCODER: "English only. A download of 500 MB.",
    MULTILINGUAL_ENCODER: "About 100 languages. A download of 1.1 GB.",
    _OTHER: "One of BERT's family, such as one made for your language.",
}


def tuning_panel(project: Project, first: Callable[[], None]) -> None:
    """`first` draws whatever belongs above the choices."""
    settings = project.settings
    panel = st.expander("Other ways to train", key=remembered("tuning panel"), on_change="rerun")
    if panel.open:
        with panel:
            first()
            _advise(project, settings.encoder)
            _form(project, settings.encoder, settings.preset)


def _advise(project: Project, encoder: str) -> None:
    with st.spinner("Looking at the corpus…"):
        language = corpus_language(project)
    if warning := misfit(encoder, language):
        st.warning(plain(warning), icon=":material/warning:")
    else:
        usual = encoder_for(language)
        said = usual.note if usual.name == encoder else f"{language}. A new project would get {title_of(usual.name)}."
        st.markdown(plain(f"The encoder is the pretrained model that reads the words. {said}"))


def _form(project: Project, saved: str, saved_preset: Preset) -> None:
    # A folder of the server's is known to the browser only by its title.
    names = {title_of(name): name for name in (saved, ENGLISH_ENCODER, MULTILINGUAL_ENCODER)} | {"Another": _OTHER}
    titles = sorted(names, key=lambda title: list(_ENCODERS).index(names[title]) if names[title] in _ENCODERS else -1)
    is_lead = project.person.may("lead")
    left, right = st.columns(2, gap="large")
    with left:
        captions = [_ENCODERS.get(names[title], "The project's own.") for title in titles]
        now = title_of(saved)
        title = st.radio(
            "Encoder",
            titles,
            titles.index(now),
            plain,
            over_saved("encoder", now),
            captions=captions,
            disabled=not is_lead,
        )
    preset = right.radio(
        "Preset",
        PRESETS,
        list(PRESETS).index(saved_preset),
        key=over_saved("preset", saved_preset),
        captions=list(PRESETS.values()),
        disabled=not is_lead,
    )
    with st.form("tuning", border=False):
        encoder = names[title] or st.text_input(
            "Its name on Hugging Face, or its folder on the server",
            placeholder="google-bert/bert-base-multilingual-cased",
            key="other encoder",
        )
        then: dict[str, object] = {}

        def save() -> str:
            message = retune(project, encoder=encoder, preset=preset)
            then["encoder"] = title_of(project.settings.encoder)
            return message

        action("Save these settings", save, submit=True, working="Trying the encoder…", then=then, disabled=not is_lead)
