// The names that a misspelt text may have meant.

import { plainWords } from "./name_search.js";

const LEAST_LIKENESS = 0.65;
const PART_WEIGHT = 0.95;

// Letters to add, drop, change or swap.
function distance(a, b) {
  let [before, last] = [[], Array.from({ length: b.length + 1 }, (_, j) => j)];
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      row[j] = Math.min(last[j] + 1, row[j - 1] + 1, last[j - 1] + (a[i - 1] === b[j - 1] ? 0 : 1));
      if (i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1])
        row[j] = Math.min(row[j], before[j - 2] + 1);
    }
    [before, last] = [last, row];
  }
  return last[b.length];
}

function likeness(a, b) {
  const [shorter, longer] = [Math.min(a.length, b.length), Math.max(a.length, b.length)];
  return shorter < LEAST_LIKENESS * longer ? 0 : 1 - distance(a, b) / longer;
}

// A name is near as a whole, or in as many words in a row as were typed.
export function nearNames(search, typed) {
  const text = plainWords(typed);
  const count = text.split(" ").length;
  const rated = search.entries.map(({ text: name, spellings: [{ spaced }] }) => {
    const parts = spaced.split(" ").map((_, at, words) => words.slice(at, at + count).join(" "));
    return {
      name,
      likeness: Math.max(likeness(text, spaced), ...parts.map((part) => PART_WEIGHT * likeness(text, part))),
    };
  });
  return rated.filter((near) => near.likeness >= LEAST_LIKENESS);
}
