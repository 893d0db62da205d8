from dataclasses import replace

import numpy as np
import pytest

from shoalcast.forecast.evaluation.promotion import judge
from shoalcast.forecast.training import Options, train


@pytest.fixture(scope="module")
def challenger(fishery, model):
    return train(fishery.ocean, fishery.records, Options(fishery.end, threshold=model.card.threshold))


def shuffled(records, chosen):
    catch = records.catch.copy()
    catch[chosen] = np.random.default_rng(0).permutation(catch[chosen])
    return replace(records, catch=catch)


def in_tonnes(records, chosen):
    return replace(records, catch=np.where(chosen, records.catch / 1000, records.catch))


def shifted(records, chosen):
    return replace(records, lat=records.lat - 2 * chosen)


def test_an_honest_retrain_with_more_records_passes(fishery, model, challenger):
    verdict = judge(challenger, model, fishery.ocean, fishery.records)
    assert verdict.promote
    assert "forward folds" in verdict.reason
    assert "the newest records" in verdict.reason


@pytest.mark.parametrize("only_new", [True, False])
@pytest.mark.parametrize("corrupt", [shuffled, in_tonnes, shifted])
def test_corrupt_records_stop_even_a_challenger_that_scores_well(fishery, model, challenger, corrupt, only_new):
    records = corrupt(fishery.records, fishery.records.day > fishery.until * only_new)
    verdict = judge(challenger, model, fishery.ocean, records)
    assert not verdict.promote
    assert "If the records are right" in verdict.reason
    assert "Too few" not in verdict.reason


def test_a_retrain_on_shuffled_new_catches_fails(fishery, model):
    records = shuffled(fishery.records, fishery.records.day > fishery.until)
    options = Options(fishery.end, learner="lightgbm", threshold=model.card.threshold)
    assert not judge(train(fishery.ocean, records, options), model, fishery.ocean, records).promote


def test_a_weaker_recipe_fails_and_is_replaced_by_a_better_one(fishery, model):
    paper = train(fishery.ocean, fishery.records, Options(fishery.until, recipe="paper"))
    assert not judge(paper, model, fishery.ocean, fishery.records).promote
    assert judge(model, paper, fishery.ocean, fishery.records).promote
