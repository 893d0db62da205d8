from datetime import timedelta

import numpy as np
import pytest

from cases import TODAY, at
from shoalcast.forecast.registry import store as registry
from shoalcast.forecast.registry.versions import promote_version
from shoalcast.operations.issuing.cycle import run_cycle
from shoalcast.operations.issuing.forecasting import Forecaster
from shoalcast.operations.training import train_version
from shoalcast.project import fishery_lock


@pytest.mark.parametrize("learner", ["deep_forest", "catboost"])
def test_the_study_s_own_learners_are_registered_and_forecast_with_reasons(project, learner):
    card = train_version(project, "fish", at(TODAY), "test", until=TODAY - timedelta(20), learner=learner)
    assert card.learner == learner
    if not card.live:
        promote_version(project, "fish", card.version, "", "test", at(TODAY))
    assert run_cycle(project, "fish", TODAY, at(TODAY)).is_new

    with project.db.write(fishery_lock("fish")) as connection:
        forecaster = Forecaster(connection, project, registry.find(connection, "fish", card.version), TODAY)
        (forecast,) = forecaster.forecasts({TODAY: forecaster.inputs(TODAY)})
        sea = np.flatnonzero(forecaster.model.sea)
        reasons = forecaster.explainer(TODAY)(forecast, np.ones_like(sea), sea)
    outlook = forecast.outlook
    assert 0 < np.nanmin(outlook["probability"]) < np.nanmax(outlook["probability"]) - 0.1 < 0.9
    assert np.nanstd(reasons.pushes["chl"]) > 0.01
