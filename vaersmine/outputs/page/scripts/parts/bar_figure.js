// A bar plot with its numbers a click away, for those who cannot see it or want to quote it.

import { folded } from "../dom.js";
import { score, whole } from "../format.js";
import { bars } from "../plots/bars.js";
import { figure } from "./figure.js";
import { nameColumn, plainTable } from "./table.js";

export function barFigure(caption, plot) {
  const { labels, series, comparison, axis } = plot;
  const column = ({ title, values }, format) => ({ title, show: (at) => format(values[at]) });
  const columns = [
    nameColumn(axis, (at) => labels[at]),
    ...series.map((one) => column(one, whole)),
    ...(comparison ? [column(comparison, score)] : []),
  ];
  const numbers = folded("The numbers", plainTable(caption.title, columns, [...labels.keys()]));
  return figure({ caption, numbers, draw: (width) => bars(plot, width) });
}
