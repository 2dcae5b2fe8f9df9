// One finding: its pairs in one plot, its onset and doses, and then each pair with its reason.

import { eventOf, isBuiltIn, productOf, run } from "../data/run.js";
import { storiesOf } from "../data/subset.js";
import { html, note, paragraph, section } from "../dom.js";
import { counted, whole } from "../format.js";
import { link, pairHeading } from "../parts/links.js";
import { pagedList } from "../parts/paged.js";
import { plottedPairs, risingBadge, standingBadge } from "../parts/pair_table.js";
import { classNoteOf } from "../verdicts.js";
import { decisionLine } from "./pair.js";
import { reportFigures } from "./pair_reports.js";

function eachPair(rows) {
  const draw = (row) => [pairHeading(row), paragraph(standingBadge(row), " ", row.WHY)];
  return section("Each pair", pagedList({ id: "reasons", items: rows, first: 10, draw }));
}

function pairsSection(subset, rows) {
  const [lead] = rows;
  const plain = (nameOf) => new Set(rows.map(nameOf).filter((name) => !isBuiltIn(name))).size;
  const title = lead.STORY === "event" ? `Its ${run.words.products} and terms` : "Its members";
  const overlap = `${counted(rows.length, "pair")}, of ${counted(plain(eventOf), "term")} and ${counted(plain(productOf), run.words.product)}. One report can count in several.`;
  const options = { id: "members", title: `Finding ${lead.FINDING}, ${lead.TITLE}`, rows, first: 12, firstPlotted: 12 };
  return section(title, rows.length > 1 && note(overlap), plottedPairs(subset, options));
}

export function storyView(subset, number) {
  const rows = storiesOf(subset).get(number);
  if (!rows) return { title: "No such finding", content: paragraph("This page lacks it. ", link({}, "All findings")) };
  const [lead] = rows;
  return {
    title: lead.TITLE,
    content: [
      html("p", { class: "place" }, standingBadge(lead), risingBadge(rows), ` Finding ${whole(number)}.`),
      html("p", { class: "standfirst" }, lead.WHY),
      note(classNoteOf(subset, lead)),
      decisionLine(lead),
      html("p", { class: "caution" }, run.notProof),
      pairsSection(subset, rows),
      lead.STORY === "event" && section("When, and after which dose?", reportFigures(subset, lead, ["onset", "dose"])),
      eachPair(rows),
    ],
  };
}
