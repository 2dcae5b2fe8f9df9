// Every product, or every event, with its reports and how many of its pairs stand out.

import { names, run } from "../data/run.js";
import { note, paragraph } from "../dom.js";
import { capitalized } from "../format.js";
import { nameLink } from "../parts/links.js";
import { countColumn, nameColumn, table } from "../parts/table.js";
import { captionOf, leftOutLine, STANDINGS } from "../wording.js";

function indexView(subset, item, [one, many], caution) {
  const totals = subset[`${item}Totals`];
  const nameOf = (row) => names[item].all[row[item]];
  const standings = [...STANDINGS].filter(([standing]) => totals.rows().some((row) => row[standing]));
  const columns = [
    nameColumn(
      capitalized(one),
      (row) => nameOf(row).label,
      (row) => nameLink(nameOf(row)),
    ),
    countColumn("Reports", "reports"),
    countColumn("Pairs that stand out", "candidates"),
    ...standings.map(([standing, { title }]) => countColumn(title, standing)),
  ];
  const title = capitalized(many);
  const cut = leftOutLine(totals, "name");
  return {
    title,
    content: [
      paragraph(caution),
      table({ id: many, caption: captionOf(subset, title, caution), columns, rows: totals.rows(), first: 50 }),
      note(cut),
    ],
  };
}

export function productsView(subset) {
  const { product, products } = run.words;
  const caution = `A ${product} with more reports, or a longer history, tends to have more signals. This is no ranking of safety.`;
  return indexView(subset, "product", [product, products], caution);
}

export const eventsView = (subset) =>
  indexView(subset, "event", ["event", "events"], "One report can name several events, so these counts overlap.");
