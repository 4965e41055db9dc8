"""Matplotlib's charts as SVG, with the reports' look and a hint on each mark."""

import io
import warnings
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec
from xml.etree import ElementTree

from matplotlib import style, ticker
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from race.report.wording import printable

# The middle grey reads on light and dark pages alike.
BLUE, ORANGE, GREY = "#1f77c4", "#e07b20", "#7d8590"
_SVG = "http://www.w3.org/2000/svg"
_STYLE = {
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), GREY),
    **dict.fromkeys(("axes.edgecolor", "grid.color"), "#88888844"),
    **dict.fromkeys(("font.size", "axes.titlesize"), 10),
    "axes.axisbelow": True,
    "lines.linewidth": 1,
    "savefig.transparent": True,
    # Users' text stays text: neither outlines nor, between dollar signs, a formula.
    "svg.fonttype": "none",
    "text.parse_math": False,
    # Equal results give equal files.
    "svg.hashsalt": "einloom",
}
_Arguments = ParamSpec("_Arguments")

# An HTML page knows SVG's elements only without a prefix.
ElementTree.register_namespace("", _SVG)
ElementTree.register_namespace("xlink", "http://www.w3.org/1999/xlink")


def styled(draw: Callable[_Arguments, str]) -> Callable[_Arguments, str]:
    """For each function that draws a `Chart`. The user's matplotlibrc does not count."""

    @wraps(draw)
    def in_style(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> str:
        with style.context(_STYLE, after_reset=True), warnings.catch_warnings():
            # The viewer's fonts draw the text.
            warnings.filterwarnings("ignore", "Glyph .* missing")
            return draw(*arguments, **keywords)

    return in_style


class Chart:
    def __init__(self, title: str, logarithmic: str, inches: tuple[float, float] = (9, 3)) -> None:
        self._title, self._logarithmic = title, logarithmic
        self._hints: dict[str, str] = {}
        self.axes = Figure(figsize=inches).add_axes((0, 0, 1, 1))
        self.axes.set_title(title, loc="left")
        self.axes.set(**{f"{name}scale": "log" for name in logarithmic})

    def hint(self, mark: Any, text: str) -> None:
        mark.set_gid(f"mark{len(self._hints)}")
        self._hints[mark.get_gid()] = printable(text)

    def dot(self, x: float, y: float, colour: str, hint: str) -> None:
        (mark,) = self.axes.plot(x, y, "o", color=colour, alpha=0.7, mew=0, clip_on=False)
        self.hint(mark, hint)

    def legend(self, names_by_colour: dict[str, str]) -> None:
        keys = [Patch(color=colour, label=name) for colour, name in sorted(names_by_colour.items())]
        self.axes.legend(
            handles=keys, ncols=2, frameon=False, loc="lower right", bbox_to_anchor=(1, 0.98)
        )

    def svg(self) -> str:
        for name in self._logarithmic:
            axis = getattr(self.axes, f"{name}axis")
            low, high = getattr(self.axes, f"get_{name}lim")()
            decades = ticker.LogLocator(subs=(1, 2, 5) if high < 3e3 * low else (1,))
            axis.set_major_locator(decades if high > 10 * low else ticker.AutoLocator())
            axis.set_major_formatter("{x:g}")
            axis.set_minor_locator(ticker.NullLocator())
            axis.grid(True)
        text = io.StringIO()
        self.axes.figure.savefig(text, format="svg", bbox_inches="tight")
        root = ElementTree.fromstring(text.getvalue())
        root.attrib.update({"role": "img", "aria-label": self._title})
        for metadata in root.findall(f"{{{_SVG}}}metadata"):
            root.remove(metadata)
        for group in root.findall(f".//{{{_SVG}}}g[@id]"):
            # A page holds several charts, whose ids would clash.
            group.set("class", name := group.attrib.pop("id"))
            if name in self._hints:
                ElementTree.SubElement(group, f"{{{_SVG}}}title").text = self._hints[name]
        return ElementTree.tostring(root, encoding="unicode")
