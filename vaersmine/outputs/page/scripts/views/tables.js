// The plain lists behind the findings, for those who want to sort and save them.

import { mainMeasures, run } from "../data/run.js";
import { html, note, paragraph } from "../dom.js";
import { counted } from "../format.js";
import { tabs } from "../parts/links.js";
import { nameColumns, pairTable } from "../parts/pair_table.js";
import { countColumn, nameColumn, scoreColumn, table } from "../parts/table.js";
import { captionOf, leftOutLine, wasSignalFromStart } from "../wording.js";

function firstSignalText(row) {
  if (!row.FIRST_SIGNAL) return "–";
  return wasSignalFromStart(row) ? `${row.FIRST_SIGNAL} or before` : row.FIRST_SIGNAL;
}

const firstSignalColumn = {
  title: "First a signal",
  value: (row) => row.FIRST_SIGNAL,
  show: firstSignalText,
  saved: (row) => ({ "First a signal": firstSignalText(row) }),
};

function candidates(subset, title, flag, measure) {
  const rows = subset.findings.rows().filter((row) => row[flag]);
  rows.sort((a, b) => b[measure.strength] - a[measure.strength]);
  const extra = subset.isWhole && run.periods && flag === "PASSES" ? [firstSignalColumn] : [];
  return [
    pairTable(subset, { id: "list", title, rows, extra, first: 50 }),
    note(leftOutLine(subset.findings, "candidate")),
  ];
}

const signals = (subset, title) => [
  paragraph(`${counted(subset.signals, "signal")} by the rule `, html("code", {}, run.rule), ", strongest first."),
  candidates(subset, title, "PASSES", mainMeasures[0]),
];

const adjustedOnly = (subset, title) => [
  paragraph(
    `${counted(subset.adjustedOnly, "pair")} that the usual score misses, and that the score adjusted for other ${run.words.products} finds.`,
  ),
  candidates(subset, title, "RGPS_ONLY", mainMeasures.at(-1)),
];

const earlier = (subset, title) => [
  paragraph("These pairs were signals in an earlier period, and are none now."),
  pairTable(subset, { id: "list", title, rows: subset.earlier.rows(), extra: [firstSignalColumn], first: 50 }),
  note(leftOutLine(subset.earlier, "pair")),
];

function sideBySide(_subset, title, whole) {
  const { strength, title: name } = run.measures.find((measure) => measure.strength === run.strength);
  const meaning = `${name} (${strength}) in each subset, for every pair that is a signal in any. A dash means no score.`;
  const scores = run.subsets.map((record, at) => [record.name, `subset ${at}`]);
  const columns = [...nameColumns(), ...scores.map(([heading, key]) => scoreColumn(heading, key))];
  const rows = whole.bySubset.rows();
  return [
    paragraph(meaning),
    table({ id: "list", caption: captionOf(whole, title, meaning), columns, rows, first: 50 }),
    note(leftOutLine(whole.bySubset, "pair")),
  ];
}

// Interactions and triples come with the columns to show, and the sentence that explains them.
const combinations = (key) => (subset, title) => {
  const { meaning, shown } = run.combinations[key];
  const makers = {
    text: (heading, name) => nameColumn(heading, (row) => row[name]),
    count: countColumn,
    score: scoreColumn,
  };
  const columns = shown.map(({ heading, name, kind }) => makers[kind](heading, name));
  const rows = subset[key].rows();
  const caption = captionOf(subset, title, meaning);
  return [paragraph(meaning), table({ id: "list", caption, columns, rows, none: "None has enough reports." })];
};

function listsOf(subset) {
  const lists = [
    ["signals", "Signals", signals, true],
    ["adjusted", "Found only after adjustment", adjustedOnly, "RGPS_ONLY" in run.meanings],
    ["earlier", "Earlier signals", earlier, run.periods && subset.isWhole],
    ["subsets", "Subsets side by side", sideBySide, run.subsets.length > 1],
    ["interactions", "Interactions", combinations("interactions"), run.combinations.interactions],
    ["triples", "Triples", combinations("triples"), run.combinations.triples],
  ];
  return lists
    .filter((list) => list[3])
    .map(([key, title, draw]) => ({ state: { view: "tables", table: key }, title, draw }));
}

export function tablesView(subset, state, whole) {
  const lists = listsOf(subset);
  const chosen = lists.find((list) => list.state.table === state.table) ?? lists[0];
  return {
    title: "Tables",
    content: [
      tabs("Tables", lists, chosen),
      html("h2", { class: "print-only" }, chosen.title),
      chosen.draw(subset, chosen.title, whole),
    ],
  };
}
