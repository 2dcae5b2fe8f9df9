// A table that sorts by any heading, grows on request and can be saved. On a phone each row is a card.

import { amendAddress, readAddress } from "../address.js";
import { button, fill, html, note } from "../dom.js";
import { saveCsv } from "../download.js";
import { isKnown, score, whole } from "../format.js";
import { paged } from "./paged.js";

const MOST_COLUMNS_ON_A_PHONE = 3;
const MOST_ROOMY_COLUMNS = 7;
const MOST_COLUMNS_ACROSS = 9;
const byName = new Intl.Collator("en", { numeric: true }).compare;

// A column has a `title`, the `value` to sort by, and what to `show`. `detail` is a second line of its heading.
// `saved` gives its cells in a file, by their headings, where that is not just its value.
export const textColumn = (title, value, show = value) => ({ title, value, show, style: "text" });
export const nameColumn = (...parts) => ({ ...textColumn(...parts), style: "text name" });
export const countColumn = (title, key) => ({ title, value: (row) => row[key], show: (row) => whole(row[key]) });
export const scoreColumn = (title, key) => ({ title, value: (row) => row[key], show: (row) => score(row[key]) });

const alignment = (column) => column.style ?? "figure";
const heading = (column) => [column.title, column.detail && html("small", {}, ` ${column.detail}`)];

function bodyRow(columns, row) {
  const cell = (column) => html("td", { class: alignment(column), "data-title": column.title }, column.show(row));
  return html("tr", {}, columns.map(cell));
}

function frame(title, headings, body) {
  const styles = [
    headings.length > MOST_COLUMNS_ON_A_PHONE && "cards",
    headings.length > MOST_ROOMY_COLUMNS && "dense",
  ];
  const table = html(
    "table",
    { "aria-label": title, class: styles.filter(Boolean).join(" ") },
    html("thead", {}, html("tr", {}, headings)),
    body,
  );
  const isWide = headings.length > MOST_COLUMNS_ACROSS;
  return isWide ? html("div", { class: "wide", tabindex: 0, role: "region", "aria-label": title }, table) : table;
}

export function plainTable(title, columns, rows) {
  const headings = columns.map((column) => html("th", { scope: "col", class: alignment(column) }, heading(column)));
  const body = rows.map((row) => bodyRow(columns, row));
  return frame(title, headings, html("tbody", {}, body));
}

// Empty cells come last in either direction.
function sorted(rows, { value }, descending) {
  const known = rows.filter((row) => isKnown(value(row)));
  const compare = (a, b) => (typeof a === "string" ? byName(a, b) : a - b);
  known.sort((a, b) => (descending ? -1 : 1) * compare(value(a), value(b)));
  return known.concat(rows.filter((row) => !isKnown(value(row))));
}

export const savedRow = (columns, row) =>
  Object.assign({}, ...columns.map((column) => column.saved?.(row) ?? { [column.title]: column.value(row) }));

// `onOrder` is given the rows whenever their order is settled.
export function table({ id, caption, columns, rows, onOrder, first = 25, none = "None." }) {
  if (!rows.length) return note(none);
  const body = html("tbody", {});

  function order() {
    const { [`${id}.sort`]: title, [`${id}.order`]: direction } = readAddress();
    return { by: columns.find((column) => column.title === title), direction };
  }

  function ordered() {
    const { by, direction } = order();
    return by ? sorted(rows, by, direction === "descending") : rows;
  }

  function sortBy(column) {
    const { by, direction } = order();
    const descending = by === column ? direction !== "descending" : !column.style;
    amendAddress({ [`${id}.sort`]: column.title, [`${id}.order`]: descending ? "descending" : "ascending" });
    redraw();
  }

  function draw(count) {
    const { by, direction } = order();
    for (const [at, cell] of headings.entries()) cell.ariaSort = columns[at] === by ? direction : null;
    const all = ordered();
    onOrder?.(all);
    const shown = all.slice(0, count);
    fill(
      body,
      shown.map((row) => bodyRow(columns, row)),
    );
    return [...body.rows].map((row) => row.querySelector("a"));
  }

  const headings = columns.map((column) => {
    const sortsBy = column.sortsBy && html("small", {}, ` sorts by ${column.sortsBy}`);
    const control = button([heading(column), sortsBy], () => sortBy(column));
    // A browser leaves a button blank where it repeats the headings on a later sheet.
    const onPaper = html("div", { class: "print-only" }, heading(column));
    return html("th", { scope: "col", class: alignment(column) }, control, onPaper);
  });
  const { controls, redraw } = paged({ id, total: rows.length, first, draw });
  const download = button("Save as CSV", () =>
    saveCsv(
      caption,
      ordered().map((row) => savedRow(columns, row)),
    ),
  );
  const tools = html("p", { class: "tools" }, controls, download);
  return html("div", { class: "sortable", id }, frame(caption.title, headings, body), tools);
}
