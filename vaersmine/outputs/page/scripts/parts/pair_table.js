// The table of pairs, the same wherever pairs are listed.

import { eventOf, mainMeasures, plottable, productOf, run } from "../data/run.js";
import { html } from "../dom.js";
import { capitalized, counted, limits, score } from "../format.js";
import { forest, guidesLine } from "../plots/forest.js";
import { captionOf, pairName, standingOf, standingRank } from "../wording.js";
import { figure, redrawPlots } from "./figure.js";
import { pairLink } from "./links.js";
import { countColumn, nameColumn, scoreColumn, table, textColumn } from "./table.js";

// Sorted by the lower limit, as the lists are.
export const measureColumn = (measure) => ({
  title: measure.title,
  detail: measure.low ? `${measure.estimate} (${measure.low}–${measure.high})` : measure.estimate,
  sortsBy: measure.low,
  value: (row) => row[measure.strength],
  saved: (row) => {
    const names = [measure.estimate, measure.low, measure.high].filter(Boolean);
    return Object.fromEntries(names.map((name) => [`${measure.title} (${name})`, row[name]]));
  },
  show: (row) => [score(row[measure.estimate]), " ", html("span", { class: "limits" }, limits(row, measure))],
});

export const standingBadge = (row) =>
  html("span", { class: `standing ${row.STANDING ?? "unlisted"}` }, standingOf(row));

export const risingBadge = (rows) =>
  rows.some((row) => row.RISING) && [" ", html("span", { class: "standing rising" }, "Rising")];

// `named` is the item, if any, that all the rows share.
export function nameColumns(named) {
  const column = (title, nameOf, isLink) => {
    const label = (row) => nameOf(row).label;
    return nameColumn(title, label, (row) => (isLink ? pairLink(row, label(row)) : label(row)));
  };
  return [
    named !== "product" && column(capitalized(run.words.product), productOf, named === "event"),
    named !== "event" && column("Event", eventOf, true),
  ].filter(Boolean);
}

export const pairColumns = (named) =>
  [
    ...nameColumns(named),
    countColumn("Reports", "N"),
    run.hasSerious && countColumn("Serious", "N_SERIOUS"),
    scoreColumn("Expected", "E"),
    ...mainMeasures.map(measureColumn),
    { ...textColumn("Standing", standingRank, standingBadge), saved: (row) => ({ Standing: standingOf(row) }) },
  ].filter(Boolean);

export const pairTable = (subset, { title, named, extra = [], ...options }) =>
  table({ caption: captionOf(subset, title), columns: [...pairColumns(named), ...extra], ...options });

const FIRST_PLOTTED = 20;

// A plot and a table of the same pairs, always in the table's order.
export function plottedPairs(subset, options) {
  const { title, named, rows } = options;
  const labelOf = { product: (row) => eventOf(row).label, event: (row) => productOf(row).label }[named] ?? pairName;
  const describe = (row) => ({
    label: labelOf(row),
    remark: `${counted(row.N, "report")}, ${standingOf(row).toLowerCase()}`,
  });
  let [ordered, plot] = [rows, null];
  function onOrder(inOrder) {
    ordered = inOrder;
    if (plot) redrawPlots(null, plot);
  }
  const list = pairTable(subset, { ...options, onOrder });
  plot = figure({
    caption: captionOf(subset, title, guidesLine(mainMeasures)),
    paging: { id: "plot", total: rows.length, first: options.firstPlotted ?? FIRST_PLOTTED },
    draw: (width, count) => forest(ordered.slice(0, count), plottable(mainMeasures), describe, width),
  });
  return [plot, list];
}
