from tests.samples import demo


def test_an_encoder_with_only_a_sentencepiece_model_loads(tmp_path):
    import sentencepiece
    from transformers import XLMRobertaConfig, XLMRobertaModel

    from g2g_core.models.encoder.transformer import Encoder

    texts = (sentence.text for sentence in demo())
    prefix = tmp_path / "sentencepiece.bpe"
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=texts, model_prefix=prefix, vocab_size=300, minloglevel=2
    )
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    XLMRobertaModel(XLMRobertaConfig(vocab_size=310, **sizes)).save_pretrained(tmp_path)
    encoder = Encoder(str(tmp_path), layers=1)
    [windows] = encoder.windows([demo()[0].forms])
    assert encoder.tokenizer.unk_token_id not in windows[0].pieces
    assert encoder(windows).shape == (len(demo()[0].words), 8)
