// One subset's tables, and what they know of a pair.

import { run } from "./run.js";
import { openTable } from "./table.js";

const opened = new Map();

export const pairKey = (row) => `${row.product} ${row.event}`;

async function unpack(record) {
  const tables = await Promise.all(run.tables.map(async (name) => [name, await openTable(record.tables[name])]));
  return { ...record, ...Object.fromEntries(tables), isWhole: record === run.subsets[0] };
}

export function openSubset(record) {
  if (!opened.has(record)) opened.set(record, unpack(record));
  return opened.get(record);
}

// All that the page holds of these pairs: the candidates first, by rank, then watched pairs, then the rest, most reported first.
export function findPairs(subset, products, events) {
  const pairs = new Map();
  for (const table of [subset.findings, subset.watch, subset.scores, subset.counts]) {
    for (const row of table.find(products, events)) if (!pairs.has(pairKey(row))) pairs.set(pairKey(row), row);
  }
  return [...pairs.values()];
}

// Each finding's rows, its lead first.
export const storiesOf = (subset) => Map.groupBy(subset.findings.rows(), (row) => row.FINDING);

export const totalsOf = (subset, name) => subset[`${name.item}Totals`].rows().find((row) => row[name.item] === name.id);
