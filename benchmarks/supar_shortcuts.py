"""Lets SuPar's published sizes train on one core, by leaving out work that its loss does not read, and by batching.

Only training goes through here: the saved model converts with SuPar's own code.
"""

from functools import partial
from typing import Any

import supar.parsers.parser
import torch


def shorten_training(parser: Any) -> None:
    _encode_each_sentence_once(parser.model.bert_embed.bert)
    _multiply_all_words_at_once(parser.model.encoder)
    supar.parsers.parser.Adam = partial(torch.optim.Adam, fused=True)
    parser._train = partial(_epoch, parser)
    parser.save_checkpoint = parser.save  # without the optimiser's state, which is twice the model's size


def _encode_each_sentence_once(encoder: Any) -> None:
    """The one change to what is learned: the frozen encoder's own dropout is off, as it is in ours."""
    encode, layers_of = encoder.forward, {}

    def forward(subwords: torch.Tensor, attention_mask: torch.Tensor) -> list[torch.Tensor]:
        rows = [tuple(row[mask.bool()].tolist()) for row, mask in zip(subwords, attention_mask, strict=True)]
        if not all(row in layers_of for row in rows):
            encoder.eval()
            layers = torch.stack(encode(subwords, attention_mask=attention_mask)[-1][-4:], 2)
            layers_of.update({row: one[: len(row)].clone() for row, one in zip(rows, layers, strict=True)})
        # [layer, sentence, subword, width]
        return [torch.nn.utils.rnn.pad_sequence([layers_of[row] for row in rows], True).permute(2, 0, 1, 3)]

    encoder.forward = forward


def _multiply_all_words_at_once(lstm: Any) -> None:
    """The LSTM's inputs and its weights' gradients need not wait for the word before. The sums are the same."""
    stepwise = lstm.layer_forward

    def layer_forward(x: Any, hx: Any, cell: Any, batch_sizes: Any, reverse: bool = False) -> Any:
        gates, before = torch.nn.functional.linear(torch.cat(x), cell.weight_ih, cell.bias_ih + cell.bias_hh), []

        def step(own: torch.Tensor, state: Any) -> tuple[torch.Tensor, torch.Tensor]:
            before.append(state[0].detach())
            enter, keep, new, leave = own.addmm(state[0], cell.weight_hh.detach().T).chunk(4, 1)
            memory = keep.sigmoid() * state[1] + enter.sigmoid() * new.tanh()
            return leave.sigmoid() * memory.tanh(), memory

        def pass_on(gradient: torch.Tensor) -> None:
            cell.weight_hh.grad = gradient.T @ torch.cat(before[::-1] if reverse else before)

        if gates.requires_grad:
            gates.register_hook(pass_on)
        return stepwise(gates.split([len(one) for one in x]), hx, step, batch_sizes, reverse)

    def gradients() -> list[torch.Tensor | None]:
        torch.manual_seed(0)
        words = torch.nn.utils.rnn.pack_sequence([torch.randn(length, lstm.input_size) for length in (5, 3, 2)])
        lstm(words)[0].data.square().sum().backward()
        found = [weight.grad for weight in lstm.parameters()]
        lstm.zero_grad()
        return found

    with torch.random.fork_rng():
        own, lstm.layer_forward = gradients(), layer_forward
        torch.testing.assert_close(gradients(), own, rtol=1e-3, atol=1e-4)


def _epoch(parser: Any, loader: Any) -> None:
    model = parser.model
    for step, (words, *features, labels) in enumerate(loader):
        present = words.ne(parser.args.pad_index)
        mask = present.unsqueeze(1) & present.unsqueeze(2)
        mask[:, 0] = 0
        if step == 0 and parser.epoch <= 2:
            model.eval()
            with torch.no_grad():
                own = model.loss(*model(words, list(features)), labels, mask)
                torch.testing.assert_close(_loss(model, words, list(features), labels, mask), own)
        model.train()
        _loss(model, words, features, labels, mask).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), parser.args.clip)
        parser.optimizer.step()
        parser.scheduler.step()
        parser.optimizer.zero_grad()


def _loss(model: Any, words: torch.Tensor, features: Any, labels: torch.Tensor, mask: torch.Tensor) -> Any:
    """SuPar's loss, with labels scored only at the arcs that have one."""
    states, arcs = model.encode(words, features), labels.ge(0) & mask
    edges = model.edge_attn(model.edge_mlp_d(states), model.edge_mlp_h(states)).permute(0, 2, 3, 1)
    loss = (1 - model.args.interpolation) * model.criterion(edges[mask], arcs[mask].long())
    if not arcs.any():
        return loss
    sentence, dependent, head = arcs.nonzero(as_tuple=True)
    heads, which = (sentence * words.shape[1] + head).unique(return_inverse=True)
    with_bias = partial(torch.nn.functional.pad, pad=(0, 1), value=1.0)
    weight = model.label_attn.weight  # [label, dependent's width, head's width]
    by_head = with_bias(model.label_mlp_h(states).flatten(0, 1)[heads]) @ weight.flatten(0, 1).T
    dependents = with_bias(model.label_mlp_d(states)[sentence, dependent])
    scores = (by_head.view(-1, *weight.shape[:2]).index_select(0, which) @ dependents.unsqueeze(2)).squeeze(2)
    return loss + model.args.interpolation * model.criterion(scores, labels[arcs])
