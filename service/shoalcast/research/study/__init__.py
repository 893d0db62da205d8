"""The chub mackerel study on any fishery, as published and under stricter tests."""
