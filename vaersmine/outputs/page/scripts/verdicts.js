// What can truthfully be said of a pair that is no candidate, or that the page lacks.

import { eventOf, mainMeasures, productOf, run } from "./data/run.js";
import { totalsOf } from "./data/subset.js";
import { counted, interval, isKnown, score, whole } from "./format.js";
import { within } from "./wording.js";

export const absentNameLine = (name) => `${name.label} ${name.absent}.`;

export function noSignalLine(subset, pair) {
  const event = eventOf(pair);
  const reports = `${counted(pair.N, "report")}${within(subset)}`;
  if (event.absent) return `${reports}. ${absentNameLine(event)}`;
  const noSignal = pair.FIRST_SIGNAL ? "A signal in an earlier period, and none now" : "Reported, and no signal";
  const start = pair.STANDING ? "A candidate, whose reasons did not fit on this page" : noSignal;
  if (!isKnown(pair.E)) return `${start}: ${reports}. Its scores did not fit on this page.`;
  const scored = mainMeasures.filter(({ estimate }) => isKnown(pair[estimate]));
  const scores = scored.map((measure) => ` ${measure.title}: ${interval(pair, measure)}.`).join("");
  const caveat = pair.STANDING ? "" : fillsStrataLine(subset, pair.product) || " That does not rule out a risk.";
  return `${start}: ${reports}, against ${score(pair.E)} expected.${scores}${caveat}`;
}

export const fillsStrataLine = (subset, product) =>
  subset.fillingStrata.includes(product) &&
  ` This ${run.words.product} makes up so many of the comparable reports that most of its ratios cannot be high.`;

export function absenceLine(subset, pair) {
  const [product, event] = [productOf(pair), eventOf(pair)];
  const absent = [product, event].find((name) => name.absent);
  if (absent) return absentNameLine(absent);
  const both = `both ${product.label} and ${event.label}`;
  if (subset.fewestHeld === 1)
    return `Never reported together: no report${within(subset) || " in this analysis"} has ${both}.`;
  return (
    `Fewer than ${whole(subset.fewestHeld)} reports${within(subset)} have ${both}, and perhaps none. ` +
    "Pairs with so few did not fit on this page."
  );
}

// Many fatal reports are coded by their cause, and lack the term.
export function deathsLine(subset, pair) {
  const product = productOf(pair);
  const died = eventOf(pair).isDeath ? totalsOf(subset, product)?.died : null;
  return (
    isKnown(died) &&
    `Of all reports of ${product.label}${within(subset)}, ${counted(died, "is", "are")} fatal, whether or not coded with that term.`
  );
}

export const classNoteOf = (subset, pair) => pair.CAUTIONS?.includes("dominant") && subset.classNotes[pair.product];
