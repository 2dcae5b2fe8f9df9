// A pair's scores as the reports came in.

import { mainMeasures, plottable, run } from "../data/run.js";
import { folded, note, section } from "../dom.js";
import { day } from "../format.js";
import { figure } from "../parts/figure.js";
import { measureColumn } from "../parts/pair_table.js";
import { countColumn, nameColumn, plainTable } from "../parts/table.js";
import { course } from "../plots/course.js";
import { guidesLine } from "../plots/forest.js";
import { captionOf, pairName, wasSignalFromStart } from "../wording.js";

function periodsFigure(subset, pair) {
  if (!subset.isWhole) return note("Periods are scored for all reports only, and not for a subset.");
  const { ends, unit, step } = run.periods;
  const rows = subset.periods.find([pair.product], [pair.event]);
  if (!rows.length) {
    const room = subset.periods.leftOut > 0 ? ", as far as they fit" : "";
    return note(`The page follows only signals and watched pairs with at least ${run.fewestDescribed} reports${room}.`);
  }
  const isPartial = subset.last < ends.at(-1);
  const flagText = wasSignalFromStart(pair) ? "Already a signal" : "First a signal";
  const caption = captionOf(
    subset,
    `Scores by ${unit}: ${pairName(pair)}`,
    `Each point scores all reports received by the end of that ${unit}, as they stand today.`,
    isPartial && `The last ${unit} is partial: the reports end on ${day(subset.last)}.`,
    step > 1 && `One ${unit} in ${step} is drawn.`,
    guidesLine(mainMeasures),
  );
  const columns = [
    nameColumn("Up to", (row) => ends[row.period] + (isPartial && row.period === ends.length - 1 ? " (partial)" : "")),
    countColumn("Reports", "N"),
    ...mainMeasures.map(measureColumn),
  ];
  return figure({
    caption,
    numbers: folded("The numbers", plainTable(caption.title, columns, rows)),
    draw: (width) =>
      course({ rows, ends, measures: plottable(mainMeasures), firstSignal: pair.FIRST_SIGNAL, flagText }, width),
  });
}

export const periodsSection = (subset, pair) =>
  run.periods && section("How did the scores develop?", periodsFigure(subset, pair));
