// The ways to read what was typed: as one name, or as a product and an event in either order.

import { isBuiltIn, membersOf, names, run } from "../data/run.js";
import { NameSearch } from "./name_search.js";
import { nearNames } from "./near_names.js";

const MOST_WORDS = 30;
const MOST_WORDS_RETRIED = 6;
const MOST_SUGGESTIONS = 5;
const LINKING_WORD = /^(with|and|after|×) /i;

const lists = { product: names.product.all, event: names.event.all, list: run.watchLists };
const searches = {};

function searchOf(item) {
  searches[item] ??= new NameSearch(lists[item]);
  return searches[item];
}

const wordsOf = (typed) => typed.trim().split(/\s+/).slice(0, MOST_WORDS);

// The names that are just the text, and those that hold it or, failing that, its words in any order.
// The members of an exact class or topic go with it.
function find(item, typed) {
  const { exact, holding } = searchOf(item).find(typed);
  if (holding.length) {
    const members = item === "list" ? [] : exact.filter(isBuiltIn).flatMap(membersOf);
    return { exact, holding: [...new Set([...exact, ...members, ...holding])] };
  }
  let found = lists[item];
  for (const word of wordsOf(typed)) {
    const withWord = new Set(found.length ? searchOf(item).find(word).holding : []);
    found = found.filter((name) => withWord.has(name));
  }
  return { exact, holding: found };
}

function splits(typed) {
  const words = wordsOf(typed);
  return words.slice(1).flatMap((_, at) => {
    const [start, end] = [
      words.slice(0, at + 1).join(" "),
      words
        .slice(at + 1)
        .join(" ")
        .replace(LINKING_WORD, ""),
    ];
    return [
      { product: start, event: end },
      { product: end, event: start },
    ];
  });
}

// Where the whole text is a name, as "hep b" is, its last letters are no event unless they are all of one.
function pairReadings(typed, isOneName) {
  const readings = splits(typed).flatMap(({ product, event }) => {
    const products = find("product", product);
    return products.holding.length ? [{ products, events: find("event", event) }] : [];
  });
  const exactness = ({ products, events }) => 2 * Boolean(events.exact.length) + Boolean(products.exact.length);
  return readings
    .filter(({ events }) => (isOneName ? events.exact : events.holding).length)
    .sort((a, b) => exactness(b) - exactness(a));
}

function matches(typed) {
  const [products, events, watchLists] = ["product", "event", "list"].map((item) => find(item, typed).holding);
  const readings = pairReadings(typed, products.length + events.length > 0);
  const isEmpty = [products, events, watchLists, readings].every((found) => !found.length);
  return isEmpty ? null : { products, events, watchLists, readings };
}

// What the text finds. Failing that, what it finds without the words that are `dropped`.
export function readSearch(typed) {
  const whole = matches(typed);
  if (whole) return { ...whole, dropped: [] };
  const words = wordsOf(typed);
  const unknown = words.filter((word) => !matches(word));
  const choices = unknown.length ? [unknown] : words.length <= MOST_WORDS_RETRIED ? words.map((word) => [word]) : [];
  const tries = choices.flatMap((dropped) => {
    const rest = words.filter((word) => !dropped.includes(word));
    const found = rest.length > 0 && matches(rest.join(" "));
    return found ? [{ ...found, dropped }] : [];
  });
  const isExact = ({ readings }) => readings[0]?.events.exact.length;
  return tries.find(isExact) ?? tries.find(({ readings }) => readings.length) ?? tries[0];
}

// Texts to search for instead. Where one part of the text is a name, that part stays.
export function suggestionsFor(typed) {
  const near = (item, text, kept = "") =>
    nearNames(searchOf(item), text).map(({ name, likeness }) => ({ text: `${kept} ${name}`.trim(), likeness }));
  const mended = (split, kept, item) =>
    searchOf(kept).find(split[kept]).holding.length ? near(item, split[item], split[kept]) : [];
  const found = [
    ...["event", "product"].flatMap((item) => near(item, typed)),
    ...splits(typed).flatMap((split) => [...mended(split, "product", "event"), ...mended(split, "event", "product")]),
  ];
  found.sort((a, b) => b.likeness - a.likeness);
  return [...new Set(found.map(({ text }) => text))].slice(0, MOST_SUGGESTIONS);
}
