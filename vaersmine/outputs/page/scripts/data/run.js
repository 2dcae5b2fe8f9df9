// What holds for the whole run. contents.py writes it.

import { openTable } from "./table.js";

export const run = JSON.parse(document.getElementById("data").textContent);

// These say in their names what they are.
export const isBuiltIn = (name) => name.kind === "class" || name.kind === "topic";

// A name's `key` is as in the files, and stands in the address. Its `label` is for the reader.
async function openNames(item) {
  const table = await openTable(run.names[item]);
  const all = table.rows().map((row, id) => {
    const ending = row.kind && !isBuiltIn(row) ? ` [${row.kind}]` : "";
    const members = row.members ? row.members.split(" ").map(Number) : [];
    return { ...row, id, item, members, key: row.text + ending, label: (row.label ?? row.text) + ending };
  });
  return { all, leftOut: table.leftOut, byKey: new Map(all.map((name) => [name.key, name])) };
}

// In every table, `product` and `event` are places in these lists.
export const names = { product: await openNames("product"), event: await openNames("event") };

export const membersOf = (name) => name.members.map((id) => names[name.item].all[id]).filter(Boolean);
export const groupsOf = (name) => names[name.item].all.filter(({ members }) => members.includes(name.id));

export const productOf = (row) => names.product.all[row.product];
export const eventOf = (row) => names.event.all[row.event];

// The scores of the tables and plots. A pair's own view has the others too.
export const mainMeasures = run.measures.filter((measure) => measure.main);

// Ratios and logarithms cannot share an axis.
export const plottable = (measures) => measures.filter(({ isRatio }) => isRatio === measures[0].isRatio);
