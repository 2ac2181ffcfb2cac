"""A pretrained transformer that gives one vector a word. A sentence that is too long for it is encoded in windows."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from g2g_core.graphs.errors import G2GError
from g2g_core.models.encoder.cache import Words

_MOST_PIECES = 20  # of one word; the rest of a long URL says nothing more
_LARGEST_WINDOW = 512


class Window(NamedTuple):
    """A run of words that fits the encoder."""

    pieces: list[int]  # with the opening and closing marks
    piece_counts: list[int]  # for each word


def _pretrained(auto_class: str, name: str, **options: Any) -> Any:
    """Loads a part of a model with one of the Auto classes of transformers."""
    import transformers  # slow, and not needed where every vector is cached

    kind = getattr(transformers, auto_class)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()

    def load(*, local: bool) -> Any:
        loaded = kind.from_pretrained(name, local_files_only=local, **options)
        # With its files missing, a tokenizer loads all the same, and knows no words.
        if auto_class == "AutoTokenizer" and len(loaded) <= len(loaded.all_special_ids):
            raise OSError("its tokenizer's files are missing")
        return loaded

    try:
        try:  # a copy on disk spares the wait for a network that may not be there
            return load(local=True)
        except (OSError, ValueError, TypeError):
            return load(local=False)
    except Exception as error:  # the hub and its HTTP client raise many kinds
        detail = str(error).strip().partition("\n")[0]
        raise G2GError(
            f"The encoder {name} could not be downloaded or loaded. Check the name and the internet connection, "
            f"or give a folder that holds the model. ({detail})"
        ) from error


def _config(name: str) -> Any:
    config = _pretrained("AutoConfig", name)
    if config.is_encoder_decoder or getattr(config, "max_position_embeddings", 0) <= 0:
        raise G2GError(
            f"The encoder {name} is of the kind “{config.model_type}”, which cannot be used. "
            "Choose one of BERT's family, such as BERT, RoBERTa or XLM-R."
        )
    return config


def try_out(name: str) -> None:
    """Raises G2GError if the encoder cannot be used. Of a hub's model, the weights are not downloaded yet."""
    if Path(name).is_dir():
        Encoder(name, layers=1)
    else:
        _config(name)
        _pretrained("AutoTokenizer", name)


class Encoder(nn.Module):
    def __init__(self, name: str, *, layers: int | None) -> None:
        super().__init__()
        config = _config(name)
        config.num_hidden_layers = min(layers or config.num_hidden_layers, config.num_hidden_layers)
        self.transformer = _pretrained("AutoModel", name, config=config, dtype=torch.float32)
        if hasattr(self.transformer, "pooler"):
            self.transformer.pooler = None
        self.tokenizer = _pretrained("AutoTokenizer", name)
        self.width: int = config.hidden_size
        self._marks: list[int] = self.tokenizer("")["input_ids"]
        self._room = min(_LARGEST_WINDOW, config.max_position_embeddings - 2) - len(self._marks)

    def windows(self, sentences: Sequence[Words]) -> list[list[Window]]:
        """Each sentence in as few windows, of about equal size, as will hold it."""
        forms = list({form for words in sentences for form in words})
        split = self.tokenizer([f" {form}" for form in forms], add_special_tokens=False, split_special_tokens=True)
        most = min(_MOST_PIECES, self._room)
        unknown = [self.tokenizer.unk_token_id]
        pieces = {form: ids[:most] or unknown for form, ids in zip(forms, split["input_ids"], strict=True)}
        return [self._windows([pieces[form] for form in words]) for words in sentences]

    def _windows(self, words: list[list[int]]) -> list[Window]:
        total = sum(map(len, words))
        size = min(self._room, total // math.ceil(total / self._room) + _MOST_PIECES)
        runs: list[list[list[int]]] = [[]]
        used = 0
        for word in words:
            if used + len(word) > size:
                runs.append([])
                used = 0
            runs[-1].append(word)
            used += len(word)
        opening, closing = self._marks[:1], self._marks[1:]
        return [Window(opening + [p for word in run for p in word] + closing, list(map(len, run))) for run in runs]

    def forward(self, windows: Sequence[Window], *, mix_layers: bool = False) -> Tensor:
        """[words, width]: the mean of each word's pieces, for the words of all windows in turn."""
        device = self.transformer.device
        longest = max(len(window.pieces) for window in windows)
        padding = self.tokenizer.pad_token_id or 0
        pieces = torch.tensor([w.pieces + [padding] * (longest - len(w.pieces)) for w in windows], device=device)
        lengths = torch.tensor([len(window.pieces) for window in windows], device=device)[:, None]
        position = torch.arange(longest, device=device)
        output = self.transformer(pieces, attention_mask=(position < lengths).long(), output_hidden_states=mix_layers)
        states = output.last_hidden_state  # [windows, pieces, width]
        if mix_layers:  # for the cache, so the rest is for the CPU: a GPU adds up a word's pieces in any order
            states = torch.stack(output.hidden_states[1:]).mean(dim=0).cpu()
        opening = len(self._marks[:1])
        in_words = ((position >= opening) & (position < lengths - len(self._marks) + opening)).to(states.device)
        counts = torch.tensor([count for window in windows for count in window.piece_counts], device=states.device)
        sums = states.new_zeros(len(counts), states.shape[-1])
        means: Tensor = sums.index_add(0, torch.repeat_interleave(counts), states[in_words]) / counts[:, None]
        return means
