"""The speed suite's fit times as an SVG bar chart."""

from html import escape

from .report import Results, compute_speedup
from .speed import RAW

WIDTH, LEFT, RIGHT, TOP, ROW, BAR = 600, 110, 56, 40, 26, 16
# Mid tones have enough contrast on both light and dark page backgrounds.
TEXT_FILL, BAR_FILL = "#737d87", "#2f9e63"


def draw(results: Results) -> str:
    speedups = {
        case.name: ratio
        for case, row in results.items()
        if (ratio := compute_speedup({name: best.fit for name, best in row.items() if name != RAW}))
    }
    unit = (WIDTH - LEFT - RIGHT) / max([1, *speedups.values()])
    bottom, baseline_x = TOP + ROW * len(speedups), f"{LEFT + unit:.1f}"
    title = "Forest training: times faster than the fastest peer"
    elements = [
        f"<title>{title}</title>",
        f'<text x="{LEFT}" y="22" font-size="15" font-weight="bold">{title}</text>',
    ]
    for index, (name, ratio) in enumerate(speedups.items()):
        y, length = TOP + ROW * index, unit * ratio
        elements += [
            f'<text x="{LEFT - 10}" y="{y + 13}" text-anchor="end">{escape(name)}</text>',
            f'<rect x="{LEFT}" y="{y}" width="{length:.1f}" height="{BAR}" rx="2" fill="{BAR_FILL}"/>',
            f'<text x="{LEFT + length + 7:.1f}" y="{y + 13}" font-weight="bold">{ratio:.1f}×</text>',
        ]
    elements += [
        f'<path d="M{baseline_x} {TOP - 6}V{bottom}" stroke="{TEXT_FILL}" stroke-width="1.5"/>',
        f'<text x="{baseline_x}" y="{bottom + 16}" text-anchor="middle">fastest peer, 1×</text>',
    ]
    size = f'width="{WIDTH}" height="{bottom + 26}" viewBox="0 0 {WIDTH} {bottom + 26}"'
    style = f'font-family="Helvetica, Arial, sans-serif" font-size="14" fill="{TEXT_FILL}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" role="img" {size} {style}>'
    return "\n".join([opening, *elements, "</svg>\n"])
