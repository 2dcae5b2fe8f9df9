// A pair's reports by onset, by dose, by age and sex, and over time, beside the product's other reports.

import { addressWith } from "../address.js";
import { run } from "../data/run.js";
import { html, note, section } from "../dom.js";
import { counted, isKnown, score, sum, whole } from "../format.js";
import { barFigure } from "../parts/bar_figure.js";
import { pairState } from "../parts/links.js";
import { captionOf, pairName } from "../wording.js";

const LEAST_VISIBLE = 0.005;

const countsOf = (row, key, labels) => labels.map((_, at) => row[`${key} ${at}`]);

// The product's other reports, scaled to the pair's total, so that only the shapes are compared.
function comparisonOf(own, ofProduct, key, labels) {
  if (!ofProduct) return null;
  const others = countsOf(ofProduct, key, labels).map((count, at) => count - own[at]);
  const [total, ofOthers] = [sum(own), sum(others)];
  const title = `If spread like the ${run.words.product}’s other reports`;
  return ofOthers > 0 ? { title, values: others.map((count) => (count * total) / ofOthers) } : null;
}

const unknownLine = (pair, known, what) =>
  known < pair.N && `${whole(pair.N - known)} of the ${counted(pair.N, "report")} gave no usable ${what}.`;

// From the first to the last bin in which anything would show.
function trimmed(labels, values, comparison) {
  const shows = values.map((count, at) => count > 0 || comparison?.values[at] >= LEAST_VISIBLE * sum(values));
  const cut = (list) => list.slice(shows.indexOf(true), shows.lastIndexOf(true) + 1);
  return [cut(labels), cut(values), comparison && { ...comparison, values: cut(comparison.values) }];
}

function comparedFigure({ subset, pair, row, ofProduct }, key, title, what, ...cautions) {
  const { labels: all, axis } = run.bins[key];
  const counts = countsOf(row, key, all);
  if (!sum(counts)) return note(`None of these reports gave a usable ${what}.`);
  const caption = captionOf(subset, `${title}: ${pairName(pair)}`, unknownLine(pair, sum(counts), what), ...cautions);
  const parts = [all, counts, comparisonOf(counts, ofProduct, key, all)];
  const [labels, values, comparison] = key === "time" ? trimmed(...parts) : parts;
  return barFigure(caption, { labels, axis, series: [{ title: "Reports", values }], comparison });
}

function onsetFigure(data) {
  const { ONSET_FROM: from, ONSET_TO: to, ONSET_P: p } = data.pair;
  const days = from === to ? `on day ${from}` : `on days ${from} to ${to}`;
  const { product, products } = run.words;
  const gathers = isKnown(from) && `Against this ${product}’s other reports, the onsets gather ${days}.`;
  const stands = p < run.onsetsStandOutBelow;
  const unlike = `The onsets differ from this ${product}’s other reports, and from this event after other ${products}.`;
  const alike = gathers
    ? `That is not clearly unlike this event after other ${products}.`
    : "The tests of the onset found no window of days in which these reports clearly gather.";
  const tested = isKnown(p) && (stands ? unlike : alike);
  return comparedFigure(data, "onset", "Onset", "onset", gathers, tested, "Later bars span more days.");
}

function doseFigure(data) {
  const { DOSE_RATIO: ratio, SUPPORTS: supports } = data.pair;
  const odds = `Among like people, the odds are ${score(ratio)} times as high after a later dose as after the first`;
  const verdict = isKnown(ratio) && `${odds}${supports?.includes("dose") ? "" : ", which is no clear excess"}.`;
  return comparedFigure(data, "dose", "Doses", "dose", verdict);
}

const timeFigure = (data) =>
  comparedFigure(data, "time", "Reports over time", "date", "Reporting follows use and publicity too.");

function peopleFigure({ subset, pair, row }) {
  const { labels, axis, groups } = run.bins.people;
  const counts = countsOf(row, "people", Array(labels.length * groups.length).fill());
  const series = groups.map((title, at) => ({
    title,
    values: counts.slice(at * labels.length, (at + 1) * labels.length),
  }));
  const caution = `These counts also reflect who is given the ${run.words.product}.`;
  return barFigure(captionOf(subset, `Age and sex: ${pairName(pair)}`, caution), { labels, axis, series });
}

const FIGURES = [
  ["onset", onsetFigure, "onset"],
  run.bins.dose && ["dose", doseFigure],
  ["people", peopleFigure, "age or sex"],
  ["time", timeFigure, "date of receipt"],
].filter(Boolean);

// `keys` chooses among the figures.
export function reportFigures(subset, pair, keys) {
  const { fewestDescribed } = run;
  const [row] = subset.breakdowns.find([pair.product], [pair.event]);
  if (pair.N < fewestDescribed) {
    return note(
      `With fewer than ${fewestDescribed} reports, their onset, age, sex and dates are not shown: they could describe one person.`,
    );
  }
  if (row?.withheld) {
    return note(
      `This subset has all but a few of this pair’s reports: fewer than ${fewestDescribed} lie outside it. `,
      "Taking its plots from those of all reports could describe one person, so they are left out here. ",
      html(
        "a",
        { href: addressWith({ subset: null, finding: null, ...pairState(pair) }) },
        "See the plots of all reports",
      ),
      ", which are nearly the same.",
    );
  }
  if (!row) return note("The onset, age, sex and dates of these reports did not fit on this page.");
  const ofProduct = subset.productBreakdowns.rows().find(({ product }) => product === pair.product);
  return FIGURES.filter(([key]) => !keys || keys.includes(key)).map(([key, draw, what]) =>
    run.bins[key] ? draw({ subset, pair, row, ofProduct }) : note(`These data give no ${what}.`),
  );
}

export const reportsSection = (subset, pair) => section("When, and in whom?", reportFigures(subset, pair));
