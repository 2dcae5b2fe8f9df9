// Saving a table or a plot. Each file carries its caption, since it will be passed on without the page.

import { html, svg } from "./dom.js";
import { COLOURS, drawing, LINE_HEIGHT, lines, wrapped } from "./plots/drawing.js";

const FORMULA_START = /^(\s*[=+\-@＝＋－＠]|\t)/;
const BYTE_ORDER_MARK = "\ufeff"; // Without it, Excel misreads accents.
const MARGIN = 20;

function save(fileName, extension, type, text) {
  const name = fileName.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ["findings"];
  const href = URL.createObjectURL(new Blob([text], { type }));
  html("a", { href, download: `${name.join("-").slice(0, 80)}.${extension}` }).click();
}

function csvCell(value) {
  if (typeof value !== "string") return String(value ?? "");
  const inert = FORMULA_START.test(value) ? `'${value}` : value;
  return `"${inert.replaceAll('"', '""')}"`;
}

// The caption follows the rows, so that the header stays the first line.
export function saveCsv({ title, remarks, fileName }, records) {
  const names = [...new Set(records.flatMap(Object.keys))];
  const rows = [names, ...records.map((record) => names.map((name) => record[name]))];
  const text = [...rows, [], ...[title, ...remarks].map((line) => [line])].map(
    (row) => `${row.map(csvCell).join(",")}\r\n`,
  );
  save(fileName, "csv", "text/csv", BYTE_ORDER_MARK + text.join(""));
}

export function savePlot({ title, remarks, fileName }, strips, width) {
  const text = (words, style) => {
    const rows = words.flatMap((line) => wrapped(line, width * 0.9));
    return drawing(width, (rows.length + 0.5) * LINE_HEIGHT, lines(rows, 0, LINE_HEIGHT, style));
  };
  const parts = [text([title], { "font-weight": "bold" }), ...strips, text(remarks, { fill: COLOURS.muted })];
  let bottom = MARGIN;
  for (const part of parts) {
    part.setAttribute("x", MARGIN);
    part.setAttribute("y", bottom);
    bottom += Number(part.getAttribute("height"));
  }
  const paper = svg("rect", { width: "100%", height: "100%", fill: "white" });
  const picture = drawing(width + 2 * MARGIN, bottom + MARGIN, svg("title", {}, title), paper, parts);
  save(fileName, "svg", "image/svg+xml", new XMLSerializer().serializeToString(picture));
}
