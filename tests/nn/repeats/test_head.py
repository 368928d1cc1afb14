import copy
import math

import pytest
import torch
from torch import nn
from torch.nn import functional as F

import relprior as rp
from relprior.nn.repeats.ballots import _LogSoftmaxAt

V, H = 12, 6
VIEWS = [{}, {"steps": True}, {"embedding_dim": 5}]


def inputs(batch=3, length=90, items=V, seed=0):
    torch.manual_seed(seed)
    tokens = torch.randint(min(items, 5), (batch, length))
    return torch.randn(batch, length, items), tokens, torch.randn(batch, length, H)


def moved(window=20, **options):
    """A head away from its default, so that every weight has an effect."""
    head = rp.nn.Repeats(H, window, **options)
    for parameter in head.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    table = torch.randn(V, 5) if head.embedding_dim else None

    def call(logits, tokens, states, **more):
        embeddings = None if table is None else table[tokens]
        return head(logits, tokens, states, embeddings=embeddings, **more)

    return head, call


def by_definition(logits, tokens, window):
    """The default head on one sequence, a pair of steps at a time."""
    rows = []
    for t, p in enumerate(logits.double().softmax(1)):
        votes = torch.zeros_like(p)
        for lag in range(1, min(window, t + 1) + 1):
            run = 0
            while run < 8 and t - lag - run >= 0 and tokens[t - run] == tokens[t - lag - run]:
                run += 1
            votes[tokens[t - lag + 1]] += math.exp(1.5 * run - 5) / math.sqrt(lag)
        rows.append(p + (p + 0.25 / len(p)) * votes + votes)
    return torch.stack(rows).log()


@pytest.mark.parametrize("window", [1, 7, 300])
def test_the_default_is_the_documented_sum_over_earlier_steps(window):
    logits, tokens, states = inputs(batch=1, length=280)
    tokens[0, 200:230] = tokens[0, 100:130]
    found = rp.nn.Repeats(H, window)(logits, tokens, states)[0]
    expected = by_definition(logits[0], tokens[0].tolist(), window)
    torch.testing.assert_close(found.double(), expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("options", VIEWS)
def test_later_tokens_change_nothing(options):
    logits, tokens, states = inputs()
    _, call = moved(**options)
    other = torch.cat([tokens[:, :41], torch.randint(V, (3, 49))], 1)
    first, second = call(logits, tokens, states), call(logits, other, states)
    torch.testing.assert_close(first[:, :41], second[:, :41])
    assert not torch.allclose(first[:, 41], second[:, 41])


@pytest.mark.parametrize("options", VIEWS)
def test_step_by_step_equals_the_whole_pass(options):
    logits, tokens, states = inputs()
    _, call = moved(**options)
    steps = [call(logits[:, [t]], tokens[:, : t + 1], states[:, [t]]) for t in range(90)]
    torch.testing.assert_close(torch.cat(steps, 1), call(logits, tokens, states), atol=1e-4, rtol=0)


@pytest.mark.parametrize("options", VIEWS)
def test_padding_on_either_side_changes_nothing(options):
    logits, tokens, states = inputs()
    _, call = moved(**options)
    mask = torch.ones_like(tokens)
    mask[:, :9] = mask[:, 80:] = 0
    alone = call(logits[:, 9:80], tokens[:, 9:80], states[:, 9:80])
    for padded in (
        call(logits, tokens, states, mask=mask),
        call(logits, tokens.masked_fill(mask == 0, -1), states),
    ):
        assert padded.isfinite().all()
        torch.testing.assert_close(padded[:, 9:80], alone, atol=1e-4, rtol=0)


def test_steps_find_a_motif_at_another_height():
    tokens = torch.tensor([[10, 12, 17, 11, 13, 19, 40, 42, 47, 41, 43]])
    logits, states = torch.zeros(1, 11, 60), torch.zeros(1, 11, H)
    assert rp.nn.Repeats(H, steps=True)(logits, tokens, states)[0, -1].argmax() == 49
    assert rp.nn.Repeats(H)(logits, tokens, states)[0, -1].argmax() != 49


def test_embeddings_match_a_context_in_synonyms():
    tokens = torch.tensor([[0, 1, 2, 3, 9, 8, 7, 4, 5, 6]])
    table = torch.eye(10)
    table[4:7] = table[:3] + 0.01
    logits, states = torch.zeros(1, 10, 10), torch.zeros(1, 10, H)
    head = rp.nn.Repeats(H, embedding_dim=10)
    assert head(logits, tokens, states, embeddings=table[tokens])[0, -1].argmax() == 3
    assert rp.nn.Repeats(H)(logits, tokens, states)[0, -1].argmax() != 3


def test_a_forbidden_token_stays_forbidden():
    logits, tokens, states = inputs()
    logits[..., 2] = -math.inf
    head = rp.nn.Repeats(H, steps=True)
    out = head(logits.requires_grad_(), tokens, states)
    F.cross_entropy(out.flatten(0, 1), torch.zeros(270, dtype=torch.long)).backward()
    assert (out[..., 2] == -math.inf).all()
    assert all(p.grad.isfinite().all() for p in [logits, *head.parameters()])


def test_the_fused_log_softmax_has_the_right_gradient():
    torch.manual_seed(0)
    logits = torch.randn(2, 3, 5, dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(_LogSoftmaxAt.apply, (logits, torch.randint(5, (2, 3, 4))))


@pytest.mark.parametrize("options", VIEWS)
def test_every_weight_learns_and_the_prior_pulls_it_back(options):
    logits, tokens, states = inputs()
    head, call = moved(**options)
    call(logits, tokens, states).log_softmax(2)[..., 0].sum().backward()
    assert all(p.grad.abs().sum() > 0 for p in head.parameters())
    rp.proximal_step(head, lr=1e12)
    default = rp.nn.Repeats(H, 20, **options)
    for name in ("W2", "line", "bend"):
        torch.testing.assert_close(*(getattr(h.poll.items, name) for h in (head, default)))


def test_nothing_saved_for_backward_grows_with_the_vocabulary_but_the_logits():
    logits, tokens, states = inputs(items=5000)
    saved = []
    with torch.autograd.graph.saved_tensors_hooks(lambda t: saved.append(t) or t, lambda t: t):
        rp.nn.Repeats(H)(logits.requires_grad_(), tokens, states)
    assert [t.data_ptr() for t in saved if t.numel() > logits.numel() / 10] == [logits.data_ptr()]


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float64])
def test_it_follows_the_models_type(dtype):
    logits, tokens, states = inputs()
    head = rp.nn.Repeats(H, steps=True)
    out = copy.deepcopy(head).to(dtype)(logits.to(dtype), tokens, states.to(dtype))
    assert out.dtype == dtype
    torch.testing.assert_close(out.float(), head(logits, tokens, states), atol=0.15, rtol=0)


def test_a_trained_gru_copies_tokens_that_it_never_saw():
    torch.manual_seed(0)
    embedding, gru, readout = (
        nn.Embedding(80, 16),
        nn.GRU(16, 16, batch_first=True),
        nn.Linear(16, 80),
    )
    model = nn.ModuleList([embedding, gru, readout, head := rp.nn.Repeats(16)])

    def guesses(first, with_head=True):
        tokens = (first + torch.rand(16, 40).argsort()[:, :8]).repeat(1, 3)
        states = gru(embedding(tokens[:, :-1]))[0]
        logits = head(readout(states), tokens[:, :-1], states) if with_head else readout(states)
        return logits, tokens[:, 1:]

    optimizer = torch.optim.Adam(model.parameters(), 0.01)
    for _ in range(60):
        logits, targets = guesses(0)
        optimizer.zero_grad()
        (F.cross_entropy(logits.transpose(1, 2), targets) + rp.penalty(model)).backward()
        optimizer.step()
    for with_head, share in [(True, 1), (False, 0)]:
        logits, targets = guesses(40, with_head)
        assert (logits.argmax(2) == targets)[:, 8:].float().mean() == share


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"logits": torch.zeros(3, V)}, "logits\\[:, -1:\\]"),
        ({"tokens": torch.zeros(3, 90)}, "whole-number tokens"),
        ({"tokens": torch.zeros(90, 3).long()}, "batch first"),
        ({"states": torch.zeros(3, 90, 7)}, "hidden_size"),
        ({"mask": torch.ones(3, 5)}, "mask must have"),
        ({"embeddings": torch.ones(3, 90, 5)}, "embedding_dim=None"),
    ],
)
def test_a_wrong_shape_is_named(change, message):
    given = dict(zip(["logits", "tokens", "states"], inputs(), strict=True)) | change
    with pytest.raises(rp.InputError, match=message):
        rp.nn.Repeats(H)(**given)
