"""The README's chart."""

from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

_OURS, _PEERS = "#c0392b", "#5b6673"
_SHOWN = {"fast": _OURS, "accurate": _OURS, "student": _OURS} | dict.fromkeys(
    ["fastText", "SVM", "plain BERT"], _PEERS
)


def draw(results: dict[str, dict[str, float]], path: Path) -> None:
    figure = Figure((7.6, 3.8), layout="constrained")
    axes = figure.subplots()
    for name, colour in _SHOWN.items():
        point = results[name]["speed"], results[name]["accuracy"]
        axes.scatter(*point, s=70, color=colour, zorder=2)
        title = f"wenlei {name}" if colour == _OURS else name
        axes.annotate(
            f"{title}\n{point[1]:.1f}%", point, (0, 8), textcoords="offset points", ha="center", color=colour
        )
    axes.set(xscale="log", xlabel="Titles labelled a second, on two cores", ylabel="Test accuracy, %")
    axes.set_title("Ten news classes, from 2,000 labelled titles", loc="left")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.margins(0.12, 0.22)
    axes.grid(color="#e6e8eb")
    axes.spines[["top", "right"]].set_visible(False)
    with rc_context({"svg.hashsalt": "wenlei"}):  # the same figures give the same file
        figure.savefig(path, metadata={"Date": None, "Creator": None})
