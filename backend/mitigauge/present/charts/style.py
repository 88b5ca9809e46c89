"""Defines the colours and layout of all figures. They suit light and dark pages, and the page colours the text."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

# Okabe and Ito's colour-blind-safe colours, with blue, black and yellow moved to show on dark and on light.
PALETTE = ("#1482CD", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#8C8C8C", "#A6A000")
GREY, GRID, CLEAR = "#868E96", "rgba(134,142,150,0.2)", "rgba(0,0,0,0)"
# Intervals lie across bars of every colour, and across light and dark pages.
WHISKER = "#6B7280"
FIXED_AXIS = {"fixedrange": True, "automargin": True, "zeroline": False}
AXIS_PIXELS, CHARACTER_PIXELS, LINE_PIXELS = 70, 7, 15

Trace = dict[str, Any]
# Where each setting stands in the palette, in the order that legends list them.
Slots = Mapping[str, int]


def colours_for(wishes: Mapping[str, int | None]) -> dict[str, str]:
    """Gives each series the colour of the slot that it wishes for.

    A series with no wish, or whose slot an earlier one has, gets the slot that is least used.
    """
    slots: dict[str, int] = {}
    for name, wish in wishes.items():
        if wish is not None and wish not in slots.values():
            slots[name] = wish
    for name in wishes:
        if name not in slots:
            used = Counter(slots.values())
            slots[name] = min(range(len(PALETTE)), key=lambda slot: (used[slot], slot != wishes[name]))
    return {name: PALETTE[slots[name]] for name in wishes}


def faded(colour: str, opacity: float) -> str:
    return f"rgba({','.join(map(str, bytes.fromhex(colour[1:])))},{opacity})"


def rule(axis: str, at: float | str, colour: str = GREY, width: float = 1.5, dash: str = "solid") -> dict[str, Any]:
    """Returns a line across the whole plot, at the place `at` on the axis x or y."""
    other = "x" if axis == "y" else "y"
    ends = {f"{other}ref": "paper", f"{other}0": 0, f"{other}1": 1, f"{axis}0": at, f"{axis}1": at}
    return {"type": "line", "layer": "below", **ends, "line": {"color": colour, "width": width, "dash": dash}}


def layout(**parts: Any) -> dict[str, Any]:
    legend = {"orientation": "h", "x": 0, "xref": "container", "y": 1, "yref": "container", "yanchor": "top"}
    return {
        "height": 360,
        "margin": {"l": 60, "r": 10, "t": 12, "b": 44},
        "paper_bgcolor": CLEAR,
        "plot_bgcolor": CLEAR,
        "hovermode": "closest",
        "hoverlabel": {
            "align": "left",
            "bgcolor": "#25262B",
            "bordercolor": GREY,
            "font": {"color": "#fff", "size": 12},
        },
        "dragmode": False,
        "showlegend": True,
        "legend": {**legend, "itemclick": False, "itemdoubleclick": False},
        **parts,
    }
