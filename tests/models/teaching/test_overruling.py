import itertools

import numpy as np
import pytest

from relprior.models.table.measures import Linear
from relprior.models.table.network.ensemble import Ensemble
from relprior.models.table.units import Ramps
from relprior.models.teaching.pupils.overruling import overruled
from relprior.models.teaching.pupils.rule_conditions import conditions_of
from relprior.network import Layer
from relprior.proof.claim import claim_of
from relprior.proof.domain import Domain

V = np.array(list(itertools.product([np.nan, *range(6)], repeat=3))).T


@pytest.mark.parametrize("exactly", [False, True])
def test_the_claim_comes_to_hold_and_no_other_logit_changes(exactly):
    rng, domain = np.random.default_rng(3), Domain.of_features("abc", V.T)
    claim = claim_of("a > b or blank(c)", 1, exactly, domain, np.arange(3))
    groups = tuple(Ramps(Linear((i,)), (0.0, 5.0), 2.0) for i in range(3))
    members = tuple(
        tuple(
            Layer(*(rng.normal(size=s).astype("f4") for s in (n, n[0]))) for n in [(8, 3), (3, 8)]
        )
        for _ in range(2)
    )
    ensemble = Ensemble(groups, members)
    before = ensemble.logits(V)
    after = overruled(ensemble, claim, conditions_of(claim.rule, domain), V).logits(V)

    assert claim.broken_by(V, before.argmax(axis=1)).any()
    assert not claim.broken_by(V, after.argmax(axis=1)).any()
    decided = (claim.rule(V) | exactly)[:, None] & (np.arange(3) == 1)
    np.testing.assert_allclose(after[~decided], before[~decided], atol=1e-5)
