// One product with one event: what was found, how it holds up, and whom the reports describe.

import { mainMeasures, run } from "../data/run.js";
import { findPairs } from "../data/subset.js";
import { definitions, folded, html, note, paragraph, separated } from "../dom.js";
import { isKnown, score, whole } from "../format.js";
import { commands, kindOption } from "../parts/commands.js";
import { link, nameLink, pairTitle, storyLink } from "../parts/links.js";
import { risingBadge, standingBadge } from "../parts/pair_table.js";
import { absenceLine, classNoteOf, deathsLine, noSignalLine } from "../verdicts.js";
import { firstSignalLine, pairName } from "../wording.js";
import { checksSection } from "./pair_checks.js";
import { periodsSection } from "./pair_periods.js";
import { reportsSection } from "./pair_reports.js";
import { scoresSection } from "./pair_scores.js";

function keyFigures(pair) {
  const figures = [
    ["Reports", whole(pair.N)],
    isKnown(pair.E) && ["Expected", score(pair.E)],
    isKnown(pair.E_RGPS) && ["Expected, adjusted", score(pair.E_RGPS)],
    isKnown(pair.N_SERIOUS) && ["Serious", whole(pair.N_SERIOUS)],
    isKnown(pair.N_DIED) && ["Deaths", whole(pair.N_DIED)],
    pair.N_DISTINCT < pair.N && ["Without probable duplicates", whole(pair.N_DISTINCT)],
  ];
  const figure = ([title, value]) => html("div", {}, html("dt", {}, title), html("dd", {}, value));
  return html("dl", { class: "key-figures" }, figures.filter(Boolean).map(figure));
}

export const decisionLine = (pair) =>
  pair.DECISION && paragraph(`Recorded decision: ${pair.DECISION}.`, pair.NOTE && ` Note: ${pair.NOTE}`);

function summary(subset, pair) {
  const watched = subset.watch.find([pair.product], [pair.event]).map((row) => run.watchLists[row.list].text);
  const watchLinks = watched.map((list) => link({ view: "watch", list }, list));
  return [
    html(
      "p",
      { class: "place" },
      standingBadge(pair),
      risingBadge([pair]),
      pair.FINDING && [
        ` ${pair.LEAD ? "Leads" : "Part of"} finding ${whole(pair.FINDING)}, `,
        storyLink(pair, pair.TITLE),
        ".",
      ],
      pair.FIRST_SIGNAL && ` ${firstSignalLine(pair)}.`,
      watched.length > 0 && [" On the watch list ", separated(watchLinks, ", "), "."],
    ),
    html("p", { class: "standfirst" }, pair.WHY ?? noSignalLine(subset, pair)),
    note(classNoteOf(subset, pair)),
    decisionLine(pair),
    keyFigures(pair),
    html("p", { class: "caution" }, run.notProof),
  ];
}

function everyFigure(pair) {
  const shown = (value) =>
    Number.isInteger(value) ? whole(value) : typeof value === "number" ? score(value) : `${value}`;
  const known = Object.entries(run.meanings).filter(([name]) => name !== "WHY" && isKnown(pair[name]));
  const entries = known.map(([name, meaning]) => [name, [html("b", {}, shown(pair[name])), ` ${meaning}`]]);
  return folded("Every figure for this pair", definitions(entries));
}

const questions = (event) => [
  ["explain", "Every score, view and check", ...kindOption(event)],
  ["cases", "What do the reports say?", ...kindOption(event)],
  ["compare", `Is it reported more than with other ${run.words.products}?`],
  run.bins.people && ["scan", "In whom is it concentrated?"],
];

export function pairView(subset, product, event) {
  const key = { product: product.id, event: event.id };
  const [found] = findPairs(subset, [product.id], [event.id]);
  const pair = found && { ...subset.details.find([product.id], [event.id])[0], ...found };
  const deaths = deathsLine(subset, key);
  const body = pair && [
    summary(subset, pair),
    mainMeasures.some(({ estimate }) => isKnown(pair[estimate])) && scoresSection(subset, pair),
    checksSection(pair),
    reportsSection(subset, pair),
    periodsSection(subset, pair),
    everyFigure(pair),
    commands(subset, [product, event], questions(event)),
  ];
  return {
    title: pairName(key),
    heading: pairTitle(key),
    content: [
      note(
        separated(
          [
            nameLink(product, `All events with this ${run.words.product}`),
            nameLink(event, `All ${run.words.products} with this event`),
          ],
          " · ",
        ),
      ),
      deaths && html("p", { class: "banner" }, deaths),
      body ?? html("p", { class: "standfirst" }, absenceLine(subset, key)),
    ],
  };
}
