from dataclasses import replace

import pytest

from g2g_core.conversion.encoders import choose_encoder
from g2g_core.formats import files
from g2g_core.formats.language import Sample, code_of, language_of
from g2g_core.graphs.diff import arrow
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.sentence import Sentence, Word
from g2g_core.models.config import ENGLISH_ENCODER, MULTILINGUAL_ENCODER
from tests.samples import SHARED_DATA, demo, needs_shared_data

FRENCH = ["Les chouettes chassent la nuit et dorment le jour .", "Nous avons déjà vu ce film avec nos voisins ."]
CHINESE = ["猫头鹰 在 夜里 捕食 。", "我们 昨天 已经 看过 这部 电影 了 。"]
ARABIC = ["تصطاد البومة في الليل وتنام في النهار .", "شاهدنا هذا الفيلم مع الجيران أمس ."]


def corpus(texts, **fields):
    return [Sentence(words=tuple(map(Word, text.split())), **fields) for text in texts]


@pytest.fixture(autouse=True)
def no_encoder_is_set(monkeypatch):
    monkeypatch.delenv("G2G_ENCODER", raising=False)


@pytest.mark.parametrize(
    ("sentences", "encoder", "why"),
    [
        (demo(), ENGLISH_ENCODER, "The text looks like English, so the encoder is RoBERTa"),
        (corpus(FRENCH), MULTILINGUAL_ENCODER, "The text looks like French, so the encoder is XLM-R"),
        (corpus(CHINESE), MULTILINGUAL_ENCODER, "like Chinese"),
        (corpus(ARABIC), MULTILINGUAL_ENCODER, "like Arabic"),
        ([*demo(), *demo(), *corpus(FRENCH * 150)], MULTILINGUAL_ENCODER, "French mixed with English"),
        ([*corpus(FRENCH), *demo()], ENGLISH_ENCODER, "like English"),
        (corpus(["Cats purr ."]), ENGLISH_ENCODER, "too little text"),
        (corpus(["我 爱 他"]), MULTILINGUAL_ENCODER, "does not look like English"),
        (corpus(["_ _ _", "1 2 3"] * 100), ENGLISH_ENCODER, "too little text"),
        ([], ENGLISH_ENCODER, "too little text"),
        (corpus(["_ _"], file="ud/ja_bccwj-ud-dev.conllu"), MULTILINGUAL_ENCODER, "names say that it is in Japanese"),
        (corpus(["wawirri"], comments=("# lang = wbp",)), MULTILINGUAL_ENCODER, "comments say that it is in Warlpiri"),
        ([*corpus(FRENCH, comments=("# lang = fr",)), *demo()], ENGLISH_ENCODER, "The text looks like English"),
        (corpus(FRENCH, file="notes-ud-1.conllu"), MULTILINGUAL_ENCODER, "like French"),
        (corpus(FRENCH, comments=("# text_en = Owls hunt by night.",)), MULTILINGUAL_ENCODER, "like French"),
    ],
)
def test_the_encoder_follows_the_corpus_and_says_why(sentences, encoder, why):
    chosen = choose_encoder(iter(sentences))
    assert chosen.name == encoder and why in chosen.note


def test_what_the_user_says_wins(monkeypatch):
    french = corpus(FRENCH)
    assert choose_encoder(french, language="English").name == ENGLISH_ENCODER
    assert choose_encoder(demo(), language="xx").name == ENGLISH_ENCODER
    assert choose_encoder(demo(), language="sco").note.startswith("You gave Scots as the language")
    with pytest.raises(G2GError, match="“Frenhc” is no language's name"):
        choose_encoder(french, language="Frenhc")
    monkeypatch.setenv("G2G_ENCODER", "/models/camembert")
    assert choose_encoder(french) == ("/models/camembert", "The encoder is camembert, as G2G_ENCODER says.")
    chosen = choose_encoder(french, ENGLISH_ENCODER)
    assert chosen.name == ENGLISH_ENCODER and "looks like French, and RoBERTa knows only English" in chosen.note


def test_an_arrow_between_right_to_left_words_keeps_its_direction():
    assert arrow("chat", "le") == "chat → le"
    assert arrow("قط", "أسود") == "\u200eقط\u200e → أسود\u200e"


def test_names_and_codes():
    assert [code_of(name) for name in ("en", "EN", "eng", "en_US", " english ")] == ["en"] * 5
    assert [code_of(name) for name in ("", "zxx", "und", "none", "../x")] == [""] * 5


def test_a_sample_comes_from_all_over_and_holds_nothing_back():
    numbered, sample = [replace(demo()[0], line=line) for line in range(5000)], Sample()
    assert [one.line for one in sample.watch(numbered)] == list(range(5000))
    assert len(sample.kept) == 500 and 200 < sum(one.line >= 2500 for one in sample.kept) < 300


@needs_shared_data
@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("other-languages/fr_gsd-ud-test.conllu", "fr"),
        ("other-languages/ar_pud-ud-test.conllu", "ar"),
        ("other-languages/fi_tdt-ud-dev.conllu", "fi"),
        ("semeval16-zh/text.valid.conll", "zh"),
        ("ewt-2.5/en_ewt-ud-test.conllu", "en"),
    ],
)
def test_real_treebanks_are_told_by_their_words_alone(path, code):
    told = language_of(replace(one, file="") for one in files.read(SHARED_DATA / path))
    assert (told.code, told.basis, told.with_english) == (code, "words", False)


def test_plain_text_is_split_by_the_rules_of_its_language():
    reader = files.Reader()
    [found] = reader.read_data([(b"L'homme qu'elle a vu hier n'habite plus dans notre village.", "a.txt")])
    assert found.forms[:4] == ("L'", "homme", "qu'", "elle")
    assert reader.notes[1] == "a.txt: The text looks like French, so it was split by the rules for French."
