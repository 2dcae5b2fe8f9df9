// The words that several views share.

import { eventOf, productOf, run } from "./data/run.js";
import { counted, day, whole } from "./format.js";

export const STANDINGS = new Map([
  ["review", { title: "To review", meaning: "Clinical events for which no check found another explanation." }],
  [
    "doubted",
    {
      title: "Doubted",
      meaning: "A check offers another explanation for these. That is something to weigh, and no verdict.",
    },
  ],
  [
    "non-clinical",
    {
      title: "Non-clinical",
      meaning:
        "Tests, handling errors, exposures, lack of effect and empty terms, which name no illness as a reaction.",
    },
  ],
  ["decided", { title: "Decided", meaning: "Already judged by those who ran this analysis, as known or refuted." }],
]);

export const pairName = (row) => `${eventOf(row).label} with ${productOf(row).label}`;

export function standingOf(row) {
  if (row.STANDING) return STANDINGS.get(row.STANDING).title;
  if (eventOf(row).absent) return "Hidden";
  if (row.FIRST_SIGNAL) return "Earlier signal";
  return row.N ? "No signal" : row.N === null ? "Few or none" : "Never reported";
}

export const standingRank = (row) => (row.STANDING ? [...STANDINGS.keys()].indexOf(row.STANDING) : STANDINGS.size);

export const within = (subset) => (subset.isWhole ? "" : ` in the subset “${subset.name}”`);

export function dataLine(subset) {
  const reports = counted(subset.reports, `${run.words.source} report`.trim());
  const dates = subset.first ? `, received ${day(subset.first)} to ${day(subset.last)}` : "";
  return `${reports}${within(subset)}${dates}.`;
}

// What goes with every plot and download.
export const captionOf = (subset, title, ...cautions) => ({
  title,
  remarks: [dataLine(subset), ...cautions, run.notProof].filter(Boolean),
  fileName: subset.isWhole ? title : `${subset.name.slice(0, 30)} ${title}`,
});

// Nothing is known of the time before the first period that was scored.
export const wasSignalFromStart = (row) => row.FIRST_SIGNAL <= run.periods.firstEnd;

export const firstSignalLine = (row) =>
  wasSignalFromStart(row)
    ? `Already a signal in the first period scored, to ${day(row.FIRST_SIGNAL)}`
    : `First a signal in the period to ${day(row.FIRST_SIGNAL)}`;

export const leftOutLine = (table, what) =>
  table.leftOut > 0 &&
  `To keep this page small, it holds the first ${whole(table.length)} of ${counted(table.total, what)}. ` +
    "Whoever sent it has them all.";

export const rarePairsLine = (subset) =>
  subset.fewestHeld > 1 &&
  `To keep this page small, it leaves out some pairs with fewer than ${whole(subset.fewestHeld)} reports.`;
