import json

import numpy as np

from shoalcast.core.plotting import heat_map, new_figure
from shoalcast.research.reports.page import TEMPLATES, Report
from shoalcast.research.reports.saving import save_report

HOSTILE = '=<script>alert("$\\x$")</script>'
PAGE = """
{% extends "page.html" %}
{% from "parts.html" import figure, section, table with context %}
{% block title %}{{ text }}{% endblock %}
{% block subtitle %}{{ text }}{% endblock %}
{% block findings %}<li>{{ text }}</li>{% endblock %}
{% block body %}
{{ section(text) }}<p>{{ text }}</p>{{ table("table", text, rows) }}{{ figure("figure", text, drawn) }}
{% endblock %}
"""


def test_users_text_stays_text_in_the_page_its_figures_and_its_tables(tmp_path):
    figure, (axes,) = new_figure(height=4, width=6)
    heat_map(axes, [[1]], [HOSTILE], [HOSTILE])
    rows = [{HOSTILE: HOSTILE, "n": -1.5}, {"n": None}]
    report = Report(TEMPLATES.from_string(PAGE), simulated=False, text=HOSTILE, rows=rows, drawn=figure)
    save_report(tmp_path, report, {"undefined": np.float32("nan"), "values": np.arange(2)})

    html = (tmp_path / "report.html").read_text("utf-8")
    assert "<script" not in html
    assert "SIMULATED" not in html
    assert html.count("&lt;script&gt;") == 12
    _, first, second = (tmp_path / "tables/table.csv").read_text().splitlines()
    assert (first[:3], first[-5:], second) == ("\"'=", ",-1.5", ",")
    assert json.loads((tmp_path / "metrics.json").read_text()) == {"undefined": None, "values": [0, 1]}
