#!/usr/bin/env bash
# chart.sh <docs/performance.md >docs/performance.svg: draws the rows of the page's first table with targets.
# A bar runs from 1× to the ratio, on a logarithmic scale; the whisker is the quartiles and the tick the target.
set -euo pipefail

LC_ALL=C awk -F ' *\\| *' '
  function x(ratio) { return 560 + 66 * log(ratio / 0.025) }
  function text(at, y, anchor, words) {
    gsub(/`/, "", words)
    printf "<text x=\"%.0f\" y=\"%d\" text-anchor=\"%s\">%s</text>\n", at, y, anchor, words
  }
  function line(x1, y1, x2, y2, style) {
    printf "<path d=\"M%.1f %d L%.1f %d\" %s/>\n", x1, y1, x2, y2, style
  }
  rows && !/^\|/ { exit }
  match($6, /^≤ [0-9.]+/) {
    name[++rows] = $2 " / " $3
    ratio[rows] = $4 + 0
    shown[rows] = $4
    split($5, quartiles, "–")
    low[rows] = quartiles[1] + 0
    high[rows] = quartiles[2] + 0
    split($6, words, " ")
    target[rows] = words[2] + 0
  }
  END {
    bottom = 40 + 24 * rows
    printf "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 980 %d\"", bottom + 52
    print " font-family=\"sans-serif\" font-size=\"13\">"
    print "<title>Our time as a ratio to a peer, with each target</title>"
    print "<rect width=\"100%\" height=\"100%\" fill=\"white\"/>"
    for (i = split("4 2 1 0.5 0.25 0.1 0.05", marks, " "); i > 0; --i) {
      line(x(marks[i]), 34, x(marks[i]), bottom, marks[i] == 1 ? "stroke=\"#555\"" : "stroke=\"#ddd\"")
      text(x(marks[i]), bottom + 16, "middle", marks[i] "×")
    }
    text(x(1) - 8, 24, "end", "← faster than the peer")
    text(x(1) + 8, 24, "start", "slower →")
    for (i = 1; i <= rows; ++i) {
      y = 28 + 24 * i
      text(550, y + 4, "end", name[i])
      line(x(1), y, x(ratio[i]), y, "stroke-width=\"14\" stroke=\"" (ratio[i] <= target[i] ? "#7fb2dd" : "#f0a050") "\"")
      line(x(low[i]), y, x(high[i]), y, "stroke=\"black\"")
      line(x(target[i]), y - 10, x(target[i]), y + 10, "stroke-width=\"2\" stroke=\"#c0392b\"")
      text(965, y + 4, "end", shown[i])
    }
    text(965, bottom + 40, "end", "Bar: the ratio, orange if it misses. Black line: the quartiles. Red tick: the target.")
    print "</svg>"
  }'
