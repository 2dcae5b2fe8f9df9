// A pair's scores at the end of each period.

import { svg } from "../dom.js";
import { interval, isKnown } from "../format.js";
import { gridLines } from "./bars.js";
import { COLOURS, drawing, line, marker, measureLegend, SERIES, tickLabel } from "./drawing.js";
import { measureScale } from "./scales.js";

const [LEFT, TOP, BASE, HEIGHT] = [40, 24, 230, 256];
const LABEL_WIDTH = 90;
const MOST_MARKERS = 40;

// `ends` are the periods' last days, and each row's `period` is a place among them.
export function course({ rows, ends, measures, firstSignal, flagText }, width) {
  const y = measureScale(measures, rows, [BASE, TOP]);
  const first = rows[0].period;
  const shown = ends.slice(first);
  const step = (width - LEFT - 24) / shown.length;
  const x = (period) => LEFT + (period - first + 0.5) * step;
  const labelEvery = Math.ceil(LABEL_WIDTH / step);

  function trace(measure, at) {
    const known = rows.filter((row) => isKnown(row[measure.strength]));
    const points = (key) => known.map((row) => `${x(row.period)},${y(row[key ?? measure.estimate])}`);
    const point = (row) => [
      svg("title", {}, `${ends[row.period]}, ${measure.title}: ${interval(row, measure)}`),
      measure.low &&
        line(x(row.period), y(row[measure.low]), x(row.period), y(row[measure.high]), { stroke: SERIES[at] }),
      marker(at, x(row.period), y(row[measure.estimate])),
    ];
    const band = [...points(measure.low), ...points(measure.high).reverse()];
    return [
      svg("polygon", { points: band.join(" "), fill: SERIES[at], opacity: 0.14 }),
      svg("polyline", {
        points: points(measure.estimate).join(" "),
        fill: "none",
        stroke: SERIES[at],
        "stroke-width": 2,
      }),
      known.length <= MOST_MARKERS && known.map((row) => svg("g", {}, point(row))),
    ];
  }

  function flag() {
    const at = x(
      Math.max(
        first,
        ends.findIndex((end) => end >= firstSignal),
      ),
    );
    const label = tickLabel(flagText, at, TOP - 10, at > width / 2 ? "end" : "start");
    return [line(at, TOP - 6, at, BASE, { stroke: COLOURS.ink }), label];
  }

  const level = (value, style) => line(LEFT, y(value), width, y(value), { stroke: COLOURS.muted, ...style });
  const plot = drawing(
    width,
    HEIGHT,
    gridLines(y, LEFT, width),
    level(y.neutral),
    y.level && level(y.level, { "stroke-dasharray": "2 3" }),
    measures.map(trace),
    firstSignal && flag(),
    shown.map((end, at) => at % labelEvery === 0 && tickLabel(end, x(first + at), BASE + 18)),
  );
  return [measureLegend(measures, width), plot];
}
