"""Plotly figures. It reads tags in strings, so users' text is escaped here."""

import html
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from django.utils.translation import gettext as _

from wenlei.lab.models import Job

Figure = dict[str, Any]

_MOST_SERIES, _HOVER_LENGTH = 20, 40
_COLOURS = (
    "#2563a8 #e07b1a #2e9457 #c93c3c #8156b8 #8c5a44 #d660a8 #6b7280 #a3a31f #17a2b8 "
    "#8fb8e6 #f5b97f #93d1a8 #ee9a9a #c3a9e3 #c7a595 #f0b3d8 #b8bec8 #d6d67e #8edce8"
)


def curve(points: Sequence[dict[str, float]]) -> Figure:
    """Each key against the first. A loss has the right-hand axis."""
    across, *others = points[0]
    names = {"loss": _("Training loss"), "held_out_loss": _("Held-out loss"), "score": _("Held-out score")}
    traces = [
        {
            "x": [point[across] for point in points],
            "y": [point[key] for point in points],
            "name": names.get(key, key),
            "mode": "lines+markers" if len(points) < 50 else "lines",
            "yaxis": "y2" if key.endswith("loss") else "y",
            "line": {"dash": "dot" if key.endswith("loss") else "solid"},
        }
        for key in others
    ]
    figure = _figure(traces, {"epoch": _("Epoch"), "dimensions": _("Dimensions")}.get(across, across), "")
    figure["layout"]["yaxis"]["tickformat"] = ".1~%"
    figure["layout"]["yaxis2"] = {
        "overlaying": "y",
        "side": "right",
        "tickmode": "auto",
        "showgrid": False,
        "fixedrange": True,
    }
    if across == "epoch":
        figure["layout"]["xaxis"]["dtick"] = 1 + len(points) // 10
    return figure


def scatter(points: Sequence[tuple[str, str, float, float]], own: Sequence[float]) -> Figure:
    """Each point is a class, a text and its place. `own` is the place of the text being followed."""
    by_class: dict[str, list[Any]] = defaultdict(list)
    for label, *point in points:
        by_class[label].append(point)
    largest = sorted(by_class, key=lambda label: -len(by_class[label]))
    series = [(label, by_class[label]) for label in largest[: _MOST_SERIES - 1]]
    series.append(
        (_("Others"), [point for label in largest[_MOST_SERIES - 1 :] for point in by_class[label]])
    )
    traces: list[dict[str, Any]] = [
        {
            "name": _plain(label),
            "text": [_plain(text) for text, _x, _y in found],
            "x": [x for _text, x, _y in found],
            "y": [y for _text, _x, y in found],
            "mode": "markers",
            "marker": {"size": 6, "opacity": 0.7},
            "hoverinfo": "text+name",
        }
        for label, found in series
        if found
    ]
    star = {"symbol": "star", "size": 18, "color": "#111", "line": {"color": "#fff", "width": 1}}
    traces.append({"name": _("This text"), "x": own[:1], "y": own[1:], "mode": "markers", "marker": star})
    return _figure(traces, _("First component"), _("Second component"))


def frontier(runs: Sequence[Job]) -> Figure:
    trace = {
        "x": [run.result["speed"] for run in runs],
        "y": [run.result["accuracy"] for run in runs],
        "text": [run.title for run in runs],
        "mode": "markers+text",
        "textposition": "top center",
        "cliponaxis": False,
        "marker": {"size": 11},
        "hovertemplate": "%{text}<br>%{y:.1%}<br>%{x:,.0f}<extra></extra>",
    }
    figure = _figure([trace], _("Texts a second"), _("Accuracy"))
    figure["layout"]["xaxis"] |= {"type": "log", "dtick": 1, "range": [1, 7]}
    scores = [run.result["accuracy"] for run in runs]
    shown = [max(min(scores) - 0.02, 0), min(max(scores) + 0.02, 1)]
    figure["layout"]["yaxis"] |= {"tickformat": ".1~%", "range": shown}
    figure["layout"] |= {"showlegend": False, "margin": {"l": 60, "r": 40, "t": 30, "b": 45}}
    return figure


def _figure(traces: list[dict[str, Any]], across: str, up: str) -> Figure:
    def axis(title: str) -> dict[str, Any]:
        # Fixed, so that a finger on the chart scrolls the page.
        return {"title": {"text": title}, "zeroline": False, "fixedrange": True, "automargin": True}

    layout = {
        "xaxis": axis(across),
        "yaxis": axis(up),
        "colorway": _COLOURS.split(),
        "legend": {"orientation": "h", "yanchor": "bottom", "y": 1.02},
        "margin": {"l": 50, "r": 40, "t": 10, "b": 45},
    }
    return {"data": traces, "layout": layout}


def _plain(text: str) -> str:
    return html.escape(text[:_HOVER_LENGTH], quote=False)
