// The opening view: the ranked findings with their reasons, and then where they come from.

import { eventOf, isBuiltIn, productOf, run } from "../data/run.js";
import { storiesOf } from "../data/subset.js";
import { button, html, note, paragraph, separated } from "../dom.js";
import { saveCsv } from "../download.js";
import { counted, listed, sum, whole } from "../format.js";
import { link, pairLink, storyLink, tabs } from "../parts/links.js";
import { pagedList } from "../parts/paged.js";
import { pairColumns, risingBadge, standingBadge } from "../parts/pair_table.js";
import { savedRow } from "../parts/table.js";
import { classNoteOf } from "../verdicts.js";
import { captionOf, dataLine, STANDINGS } from "../wording.js";

const FIRST_FINDINGS = 25;
const MOST_COMPANIONS = 3;

// The finding's other terms, or its other products, each by its first pair.
function companions(opening, nameOf, [lead, ...others]) {
  const own = others.filter((row) => nameOf(row) !== nameOf(lead) && !isBuiltIn(nameOf(row)));
  const rows = [...Map.groupBy(own, nameOf).values()].map(([first]) => first);
  // One of another standing says so, or a doubted bystander would look like a suspect.
  const companion = (row) => [
    pairLink(row, nameOf(row).label),
    row.STANDING !== lead.STANDING && [" ", standingBadge(row)],
  ];
  const rest = rows.length > MOST_COMPANIONS && `; and ${whole(rows.length - MOST_COMPANIONS)} more`;
  return (
    rows.length > 0 && [`${opening}: `, separated(rows.slice(0, MOST_COMPANIONS).map(companion), "; "), rest, ". "]
  );
}

const findingItem = (rows) => [
  html("span", { class: "rank" }, whole(rows[0].FINDING)),
  html("h3", {}, storyLink(rows[0], rows[0].TITLE), risingBadge(rows)),
  paragraph(rows[0].WHY),
  note(companions("Other terms", eventOf, rows), companions(`Other ${run.words.products}`, productOf, rows)),
];

function origins(subset) {
  const { product, products } = run.words;
  const named = `The reports name ${counted(subset.products, product, products)} and ${counted(subset.terms, "event")}.`;
  const findings = sum(Object.values(subset.standings).map((tally) => tally.findings));
  if (!findings) return `${named} No signals: no pair of a ${product} and an event meets this analysis’s criteria.`;
  const { rule, rgps, pattern } = subset.foundBy;
  const ways = [
    rule && counted(rule, "signal"),
    rgps && `${counted(rgps, "pair")} found only once other ${products} are allowed for`,
    pattern && `${counted(pattern, "pair")} found by a pattern of dose and onset`,
  ];
  return `${named} Of ${listed(ways.filter(Boolean))}, those that tell one story are taken together, which gives ${counted(findings, "finding")}.`;
}

function saveFindings(caption, findings) {
  const columns = pairColumns();
  const record = (row) => ({
    Finding: row.FINDING,
    Title: row.TITLE,
    ...savedRow(columns, row),
    Rising: row.RISING ? "Rising" : "",
    Reason: row.WHY,
  });
  saveCsv(caption, findings.flat().map(record));
}

function rankedList(subset, standing, total, inFocus) {
  const isShown = ([lead]) => lead.STANDING === standing && (lead.inFocus || !inFocus);
  const findings = [...storiesOf(subset).values()].filter(isShown);
  const leftOut = total - findings.length;
  const cut = leftOut > 0 && `${counted(leftOut, "finding")} of this kind did not fit on this page.`;
  if (!findings.length) return note(cut || "There are no findings of this kind.");
  const classNotes = [...new Set(findings.map(([lead]) => classNoteOf(subset, lead)))];
  const title = `Findings: ${STANDINGS.get(standing).title.toLowerCase()}`;
  const caption = captionOf(subset, title, inFocus && `In focus: ${run.focus}.`, cut, ...classNotes);
  const tools = button("Save as CSV", () => saveFindings(caption, findings));
  const list = { id: "findings", items: findings, first: FIRST_FINDINGS, draw: findingItem, style: "pairs ranked" };
  return [pagedList({ ...list, tools }), note(cut), classNotes.map((text) => note(text))];
}

function limitsLinks() {
  const warnings = run.about.warnings.length;
  const unrun = run.checks.filter((check) => check.NOT_RUN).length;
  return [
    warnings > 0 && [" This analysis gave ", link({ view: "about" }, counted(warnings, "warning")), "."],
    unrun > 0 && [" ", link({ view: "about" }, `${unrun} of the ${run.checks.length} checks`), " could not be run."],
  ];
}

export function findingsView(subset, state) {
  const standing = STANDINGS.has(state.standing) ? state.standing : "review";
  const inFocus = run.focus && !state.all;
  const total = (kind) => subset.standings[kind]?.[inFocus ? "inFocus" : "findings"] ?? 0;
  const entries = [...STANDINGS].map(([kind, { title }]) => ({
    state: { standing: kind, all: state.all },
    title: [title, " ", html("b", {}, whole(total(kind)))],
  }));
  const focusLine = inFocus
    ? [` In focus: ${run.focus}. `, link({ standing, all: "yes" }, `Show all ${run.words.products}`), "."]
    : run.focus && [" ", link({ standing }, `Show only ${run.focus}`), "."];
  return {
    title: "What to look at first",
    style: "opening",
    content: [
      paragraph(dataLine(subset), focusLine, limitsLinks()),
      html("p", { class: "caution" }, `${run.notProof} ${run.notRates}`),
      tabs("Kinds of finding", entries, entries[[...STANDINGS.keys()].indexOf(standing)]),
      html("h2", { class: "print-only" }, STANDINGS.get(standing).title),
      standing !== "review" && note(STANDINGS.get(standing).meaning),
      rankedList(subset, standing, total(standing), inFocus),
      note(origins(subset)),
    ],
  };
}
