"""One rate against another for each arm, with their intervals, as SVG."""

from collections.abc import Iterator
from html import escape

from loyal_critic.bench.scoring import Figures, Rate
from loyal_critic.core.text import clip, plain

LEFT, TOP, SIDE = 72, 84, 420  # of the square plot
WIDTH, HEIGHT = 870, 570

_AXES = {  # across, then up
    "cases": (("false_alarm", "False alarms"), ("caught", "Catches")),
    "pairs": (("wrong", "Wrong picks"), ("right", "Right picks")),
}
_COLOURS = ("#0b5cad", "#c2570c", "#15803d", "#a21caf", "#b91c1c", "#0e7490", "#57534e", "#854d0e")


def can_draw(kind: str, figures: dict[str, Figures]) -> bool:
    """Commits that are all flawed, or all sound, give only one of the two rates."""
    return any(all(name in own.rates for name, _ in _AXES[kind]) for own in figures.values())


def draw(kind: str, figures: dict[str, Figures], note: str) -> str:
    (across, across_name), (up, up_name) = _AXES[kind]
    points = {arm: (own.rates[across], own.rates[up]) for arm, own in figures.items()}
    size = next(iter(figures.values())).rates["failed"].of
    title = f"{up_name} against {across_name.lower()}, on {size} {kind if size > 1 else kind[:-1]}"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" width="{WIDTH}" '
        f'height="{HEIGHT}" role="img" font-family="system-ui, sans-serif" font-size="13">',
        f"<title>{title}</title>",
        '<rect width="100%" height="100%" fill="white"/>',
        _text(24, 32, title, 'font-size="18" font-weight="600"'),
        _text(24, 55, clip(plain(note), 100), 'font-weight="600"'),
        *_grid(across_name, up_name),
        *_points(points),
        *_legend(figures, {up: up_name, across: across_name, "failed": "Failed runs"}),
        "</svg>",
    ]
    return "\n".join(parts) + "\n"


def _grid(across: str, up: str) -> Iterator[str]:
    for share in (0, 0.25, 0.5, 0.75, 1):
        x, y = _x(share), _y(share)
        yield f'<path d="M{x} {TOP}v{SIDE}M{LEFT} {y}h{SIDE}" stroke="#e5e5e5"/>'
        yield _text(x, TOP + SIDE + 26, f"{share:.0%}", 'text-anchor="middle"')
        yield _text(LEFT - 14, y + 4, f"{share:.0%}", 'text-anchor="end"')
    yield _text(_x(0.5), TOP + SIDE + 50, across, 'text-anchor="middle"')
    yield _text(-_y(0.5), 20, up, 'text-anchor="middle" transform="rotate(-90)"')


def _points(points: dict[str, tuple[Rate, Rate]]) -> Iterator[str]:
    for colour, (x, y) in zip(_COLOURS, points.values(), strict=False):
        bars = f"M{_x(x.low)} {_y(y.value)}H{_x(x.high)}M{_x(x.value)} {_y(y.low)}V{_y(y.high)}"
        yield f'<path d="{bars}" stroke="{colour}" stroke-width="2" opacity="0.6"/>'
    spots: dict[tuple[float, float], list[int]] = {}
    for n, (x, y) in enumerate(points.values()):
        spots.setdefault((_x(x.value), _y(y.value)), []).append(n)
    for (x_at, y_at), arms in reversed(spots.items()):  # the first arm lies on top
        yield _marker(x_at, y_at, arms[0])
        if arms[1:]:  # they would be hidden under it
            yield _text(x_at + 11, y_at - 9, "= " + ", ".join(str(n + 1) for n in arms[1:]))


def _legend(figures: dict[str, Figures], columns: dict[str, str]) -> Iterator[str]:
    left, end = LEFT + SIDE + 44, 'text-anchor="end"'
    for n, arm in enumerate(figures):
        yield _marker(left, TOP + 32 + 28 * n, n) + _text(left + 18, TOP + 36 + 28 * n, arm)
    for column, (name, heading) in enumerate(columns.items()):
        x = left + 140 + 90 * column
        yield _text(x, TOP + 6, heading.lower(), end)
        for n, own in enumerate(figures.values()):
            yield _text(x, TOP + 36 + 28 * n, f"{own.rates[name].value:.0%}", end)
    yield _text(left - 9, TOP + SIDE - 20, "Best is top left.")
    yield _text(left - 9, TOP + SIDE, "Bars are 95% intervals.")


def _marker(x: float, y: float, n: int) -> str:
    circle = f'<circle cx="{x}" cy="{y}" r="9" fill="{_COLOURS[n]}" stroke="white"/>'
    return circle + _text(x, y + 4, str(n + 1), 'text-anchor="middle" font-size="11" fill="white"')


def _text(x: float, y: float, text: str, style: str = "") -> str:
    return f'<text x="{x}" y="{y}" {style}>{escape(text)}</text>'


def _x(share: float) -> float:
    return round(LEFT + share * SIDE, 1)


def _y(share: float) -> float:
    return round(TOP + (1 - share) * SIDE, 1)
