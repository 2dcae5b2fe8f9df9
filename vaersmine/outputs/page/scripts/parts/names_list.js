// Some products, or some events, each with its number of reports.

import { html } from "../dom.js";
import { counted } from "../format.js";
import { within } from "../wording.js";
import { nameLink } from "./links.js";
import { pagedList } from "./paged.js";

export function namesList(subset, found) {
  const [{ item }] = found;
  const totals = subset[`${item}Totals`];
  const reports = new Map(totals.rows().map((row) => [row[item], row.reports]));
  const unreported = totals.leftOut ? "" : `never reported${within(subset)}`;
  const remark = (name) => name.absent ?? (reports.has(name.id) ? counted(reports.get(name.id), "report") : unreported);
  const draw = (name) => [nameLink(name), " ", html("span", { class: "limits" }, remark(name))];
  return pagedList({ id: item, items: found, first: 6, draw, style: "names" });
}
