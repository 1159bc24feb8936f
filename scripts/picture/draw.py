"""Draws terminal screens, one under the other, as an SVG on stdout.

usage: draw.py CAPTION FILE [CAPTION FILE]...

Each FILE is what `tmux capture-pane -e -p` printed. Runs of empty lines become one.
"""

import html
import re
import sys

CELL, LINE, MARGIN, COLUMNS = 8.4, 18, 16, 100
INK, PAPER = "#e6e6e6", "#16181d"
BASIC = ["#000000", "#f47067", "#57d364", "#e3b341", "#6cb6ff", "#dcbdfb", "#56d4dd", INK]
# Fonts leave gaps between block characters, so these are drawn. Bits: upper left, upper right, lower left, lower right.
QUADRANTS = {mark: bits for bits, mark in enumerate(" ▘▝▀▖▌▞▛▗▚▐▜▄▙▟█") if bits}
# Few fonts have these.
LOOK_ALIKES = str.maketrans("⎿⏵", "└▸")


def colour(number):
    if number < 16:
        return BASIC[number % 8]
    if number >= 232:
        return "#" + f"{8 + 10 * (number - 232):02x}" * 3
    levels = [(number - 16) // step % 6 for step in (36, 6, 1)]
    return "#" + "".join(f"{55 + 40 * level if level else 0:02x}" for level in levels)


def restyle(style, parameters):
    codes = iter(int(code or 0) for code in parameters.split(";"))
    for code in codes:
        if code == 0:
            style.clear()
        elif code in (1, 2):
            style["bold" if code == 1 else "dim"] = True
        elif code in (38, 48):
            if next(codes) != 5:
                sys.exit("draw.py: only the 256 numbered colours are supported")
            style["ink" if code == 38 else "paper"] = colour(next(codes))
        elif code in (39, 49):
            style.pop("ink" if code == 39 else "paper", None)
        elif 30 <= code <= 37:
            style["ink"] = colour(code - 30)


def box(x, y, width, height, fill):
    return f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="{height}" fill="{fill}" shape-rendering="crispEdges"/>'


def draw_text(text, column, y, style):
    """Each word is placed and sized by itself, so the columns line up in any font."""
    ink = style.get("ink", "#a0a6b0" if "dim" in style else INK)
    if "paper" in style:
        yield box(MARGIN + column * CELL, y, len(text) * CELL, LINE, style["paper"])
    for word in re.finditer(r"[!-~]+|─+|\S", text):
        x, width = MARGIN + (column + word.start()) * CELL, len(word[0]) * CELL
        if word[0] in QUADRANTS:
            for bit in (bit for bit in range(4) if QUADRANTS[word[0]] >> bit & 1):
                yield box(x + bit % 2 * CELL / 2, y + bit // 2 * LINE // 2, CELL / 2, LINE // 2, ink)
        elif word[0].startswith("─"):
            yield box(x, y + LINE // 2, width, 1, ink)
        else:
            bold = ' font-weight="bold"' if "bold" in style else ""
            yield f'<text x="{x:.1f}" y="{y + 14}" textLength="{width:.1f}" fill="{ink}"{bold}>{html.escape(word[0])}</text>'


def main():
    width = round(2 * MARGIN + COLUMNS * CELL)
    rows, y = [], 0
    for caption, path in zip(sys.argv[1::2], sys.argv[2::2]):
        rows.append(box(0, y, width, 32, "#30415d"))
        rows.append(f'<text x="{MARGIN}" y="{y + 21}" fill="#fff" font-family="sans-serif">{html.escape(caption)}</text>')
        y += 32 + MARGIN // 2
        with open(path, encoding="utf-8") as file:
            screen = re.sub(r"\n{3,}", "\n\n", file.read().strip("\n")).translate(LOOK_ALIKES)
        style = {}
        for line in screen.split("\n"):
            column, shapes = 0, []
            for number, part in enumerate(re.split(r"\x1b\[([0-9;]*)m", line)):
                if number % 2:
                    restyle(style, part)
                elif part:
                    shapes += draw_text(part, column, y, style)
                    column += len(part)
            rows.append("".join(shapes))
            y += LINE
        y += MARGIN // 2
    print(f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{y}" viewBox="0 0 {width} {y}" font-size="14"')
    print(' font-family="ui-monospace, Menlo, Consolas, DejaVu Sans Mono, monospace">')
    print(box(0, 0, width, y, PAPER), *filter(None, rows), "</svg>", sep="\n")


if __name__ == "__main__":
    main()
