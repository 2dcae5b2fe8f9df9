// What the page knows of whatever was typed: a signal, reports and no signal, no reports, or no such name.

import { names, run } from "../data/run.js";
import { findPairs, pairKey } from "../data/subset.js";
import { html, note, paragraph, section, separated } from "../dom.js";
import { capitalized, counted } from "../format.js";
import { link, pairHeading, storyLink } from "../parts/links.js";
import { namesList } from "../parts/names_list.js";
import { pagedList } from "../parts/paged.js";
import { pairTable, standingBadge } from "../parts/pair_table.js";
import { readSearch, suggestionsFor } from "../search/readings.js";
import { absenceLine, deathsLine, noSignalLine } from "../verdicts.js";
import { rarePairsLine } from "../wording.js";

// A letter or two can match nearly everything. Past this, only the candidates are looked through.
const MOST_POSSIBLE_PAIRS = 200_000;
const MOST_UNREPORTED = 6;

const ids = (found) => found.map(({ id }) => id);

const areTooMany = (products, events) =>
  (products ?? names.product.all).length * (events ?? names.event.all).length > MOST_POSSIBLE_PAIRS;

const tooManyNote = () =>
  note("So many names match that only pairs that stand out are listed. Type more to see the others.");

function pairsOf(subset, products, events) {
  const wanted = [products && ids(products), events && ids(events)];
  return areTooMany(products, events) ? subset.findings.find(...wanted) : findPairs(subset, ...wanted);
}

// Pairs of exact names come first, since they answer the very question. So does "never reported", for a few names.
function readingPairs(subset, { products, events }) {
  const [ofProducts, ofEvents] = [products, events].map(({ exact, holding }) => (exact.length ? exact : holding));
  const isFew = ofProducts.length * ofEvents.length <= MOST_UNREPORTED;
  const asked = isFew ? ids(ofProducts).flatMap((product) => ids(ofEvents).map((event) => ({ product, event }))) : [];
  const [reported, others] = [pairsOf(subset, ofProducts, ofEvents), pairsOf(subset, products.holding, events.holding)];
  return [...reported, ...(reported.length ? [] : asked), ...others];
}

function answersSection(subset, readings) {
  const pairs = new Map();
  for (const pair of readings.flatMap((reading) => readingPairs(subset, reading))) {
    if (!pairs.has(pairKey(pair))) pairs.set(pairKey(pair), pair);
  }
  const answer = (pair) => [
    pairHeading(pair),
    pair.WHY
      ? paragraph(standingBadge(pair), " ", pair.WHY)
      : paragraph((pair.N ? noSignalLine : absenceLine)(subset, pair)),
    note(pair.FINDING && [`In finding ${pair.FINDING}, `, storyLink(pair, pair.TITLE), ". "], deathsLine(subset, pair)),
  ];
  const items = [...pairs.values()];
  const isCut = readings.some(({ products, events }) => areTooMany(products.holding, events.holding));
  const list = items.length
    ? pagedList({ id: "pairs", items, first: 10, draw: answer })
    : note(subset.fewestHeld > 1 ? "The page has no pair of these names." : "These were never reported together.");
  return section("Pairs", isCut && tooManyNote(), list);
}

function reportedSection(subset, typed, products, events) {
  const found = [
    products.length ? pairsOf(subset, products, null) : [],
    events.length ? pairsOf(subset, null, events) : [],
  ];
  const rows = [...new Map(found.flat().map((pair) => [pairKey(pair), pair])).values()];
  const title = `Pairs that match “${typed}”`;
  return (
    rows.length > 0 &&
    section(
      "Their pairs",
      (areTooMany(products, null) || areTooMany(null, events)) && tooManyNote(),
      pairTable(subset, { id: "matches", title, rows, first: 15 }),
    )
  );
}

function suggestions(typed) {
  const links = suggestionsFor(typed).map((search) => link({ search }, search));
  const leftOut = names.product.leftOut + names.event.leftOut;
  return [
    links.length
      ? paragraph("Did you mean ", separated(links, "; "), "?")
      : paragraph("Nor is any name close to it. The reports may use another word for it."),
    leftOut > 0 && note(`${counted(leftOut, "rarely reported name")} did not fit on this page.`),
  ];
}

function results(subset, typed, { products, events, watchLists, readings }) {
  const listLinks = watchLists.map(({ text: list }) => link({ view: "watch", list }, list));
  return [
    products.length > 0 && section(capitalized(run.words.products), namesList(subset, products)),
    events.length > 0 && section("Events", namesList(subset, events)),
    watchLists.length > 0 && section("Watch lists", paragraph(separated(listLinks, "; "))),
    readings.length > 0 && answersSection(subset, readings),
    reportedSection(subset, typed, products, events),
    note(rarePairsLine(subset)),
  ];
}

export function searchView(subset, text) {
  const typed = text.trim();
  const found = readSearch(typed);
  const without = found && ` Below are the results without “${found.dropped.join(" ")}”.`;
  const missed = (!found || found.dropped.length > 0) && [
    html("p", { class: "standfirst" }, `No name in this analysis matches “${typed}”.`, without),
    suggestions(typed),
  ];
  return { title: `Search: ${typed}`, content: [missed, found && results(subset, typed, found)] };
}
