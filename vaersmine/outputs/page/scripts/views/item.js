// One product or class across its events, or one event or topic across its products.

import { eventOf, groupsOf, membersOf, names, run } from "../data/run.js";
import { findPairs, totalsOf } from "../data/subset.js";
import { html, note, section, separated } from "../dom.js";
import { counted, listed, whole } from "../format.js";
import { commands } from "../parts/commands.js";
import { nameLink } from "../parts/links.js";
import { namesList } from "../parts/names_list.js";
import { pairTable, plottedPairs } from "../parts/pair_table.js";
import { absentNameLine, deathsLine, fillsStrataLine } from "../verdicts.js";
import { rarePairsLine, STANDINGS, standingRank, within } from "../wording.js";

const FIRST_LISTED = 500;

function overview(subset, name, others) {
  if (name.absent) return absentNameLine(name);
  const table = subset[`${name.item}Totals`];
  const totals = totalsOf(subset, name);
  if (!totals) {
    return table.leftOut
      ? "Its totals did not fit on this page."
      : `Never reported${within(subset) || " in this analysis"}.`;
  }
  const reports = `${counted(totals.reports, "report")}${within(subset)}.`;
  if (!totals.candidates) return `${reports} No signal with any ${others[0]}.`;
  const present = [...STANDINGS].filter(([standing]) => totals[standing]);
  const parts = present.map(([standing, { title }]) => `${whole(totals[standing])} ${title.toLowerCase()}`);
  const verb = totals.candidates === 1 ? "stands" : "stand";
  return `${reports} ${counted(totals.candidates, ...others)} ${verb} out with it: ${listed(parts)}.`;
}

// Every topic has a row, since "none reported" is an answer.
function topicsSection(subset, product, pairs) {
  const reported = new Map(pairs.map((row) => [row.event, row]));
  const unreported = (event) => ({ product: product.id, event, N: subset.fewestHeld > 1 ? null : 0 });
  const topics = names.event.all.filter((name) => name.kind === "topic" && !name.absent);
  const rows = topics.map(({ id }) => reported.get(id) ?? unreported(id));
  rows.sort((a, b) => standingRank(a) - standingRank(b) || b.N - a.N);
  const title = `Topics with ${product.label}`;
  return (
    rows.length > 0 &&
    section(
      "Topics",
      note(
        "Each joins the terms that name one condition. ",
        rows.map((row) => deathsLine(subset, row)),
      ),
      pairTable(subset, { id: "topics", title, rows, named: "product", first: FIRST_LISTED }),
    )
  );
}

function productSections(subset, product, candidates, rest) {
  const shared = { named: "product", title: `What stands out with ${product.label}` };
  const title = `Reported with ${product.label}, and no signal`;
  return [
    candidates.length > 0 &&
      section(
        "Pairs that stand out",
        plottedPairs(subset, { ...shared, id: "candidates", rows: candidates, first: 50 }),
      ),
    topicsSection(subset, product, [...candidates, ...rest]),
    rest.length > 0 &&
      section("Reported, and no signal", pairTable(subset, { ...shared, id: "others", title, rows: rest, first: 10 })),
  ];
}

function eventSections(subset, event, candidates, rest) {
  const [rows, title] = [[...candidates, ...rest], `${event.label}, by ${run.words.product}`];
  const options = { id: "products", title, rows, named: "event", first: FIRST_LISTED };
  return [
    event.isDeath && note(`Many fatal reports lack this term. Each pair’s view counts its ${run.words.product}’s.`),
    rows.length > 0 && section(`All its ${run.words.products}`, plottedPairs(subset, options)),
  ];
}

function kinship(name) {
  const groups = groupsOf(name).map((group) => nameLink(group));
  return note(
    name.key !== name.label && `In the data: ${name.key}. `,
    groups.length > 0 && ["Part of ", separated(groups, "; "), "."],
  );
}

const QUESTIONS = {
  product: [
    ["findings", "Its findings"],
    ["compare", "How do its reports differ from the others?"],
    run.bins.people && ["scan", "Is any event concentrated in one group?"],
    ["tabulate", "How many reports, by topic?", "--by topic"],
    ["profile", "The tables and figures for a paper"],
  ],
  event: [
    ["findings", "Its findings"],
    ["cases", "What do the reports say?"],
  ],
};

export function itemView(subset, name) {
  const isProduct = name.item === "product";
  const pairs = isProduct ? findPairs(subset, [name.id], null) : findPairs(subset, null, [name.id]);
  const candidates = pairs.filter((row) => row.STANDING);
  candidates.sort((a, b) => standingRank(a) - standingRank(b));
  const rest = pairs.filter((row) => !row.STANDING && !eventOf(row).absent);
  const others = isProduct ? ["event", "events"] : [run.words.product, run.words.products];
  const members = membersOf(name);
  return {
    title: name.label,
    content: [
      html("p", { class: "standfirst" }, overview(subset, name, others)),
      kinship(name),
      html("p", { class: "caution" }, run.notProof, isProduct && fillsStrataLine(subset, name.id)),
      members.length > 0 && section(isProduct ? `Its ${run.words.products}` : "Its terms", namesList(subset, members)),
      !name.absent && (isProduct ? productSections : eventSections)(subset, name, candidates, rest),
      note(rarePairsLine(subset)),
      !name.absent && commands(subset, [name], QUESTIONS[name.item]),
    ],
  };
}
