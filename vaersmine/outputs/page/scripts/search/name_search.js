// Finding names by what the reader types. This follows names.py, whose spelling rules come with the data.

import { run } from "../data/run.js";

const SPELLINGS = run.spellings.map(([pattern, replacement]) => [new RegExp(pattern, "g"), replacement]);

// Upper case first, so that ß becomes ss as it does in Python.
const fold = (name) => name.normalize("NFKC").toUpperCase().toLowerCase().trim().replace(/\s+/g, " ");

export const plainWords = (name) =>
  fold(name)
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .replace(/\P{ASCII}/gu, (letter) => run.letters[letter] ?? letter)
    .replace(/[^\p{L}\p{N}]+/gu, " ")
    .trim();

const respelt = (words) =>
  SPELLINGS.reduce((text, [pattern, replacement]) => text.replace(pattern, replacement), words);
const joined = (words) => words.replaceAll(" ", "");

function formsOf(text) {
  const words = plainWords(text);
  return {
    folded: fold(text),
    spellings: [words, respelt(words)].map((spaced) => ({ spaced, letters: joined(spaced) })),
  };
}

// Words may be joined or split, but only from the start of one: "flu" is not in "cancer of lung".
function holds(name, wanted) {
  if (!wanted.letters || !name.letters.includes(wanted.letters)) return false;
  const fromWord = (_, at, words) => words.slice(at).join("").startsWith(wanted.letters);
  return name.spaced.includes(wanted.spaced) || name.spaced.split(" ").some(fromWord);
}

// A name is found by its text in the data, its label, and what it is `also` called.
export class NameSearch {
  constructor(names) {
    const textsOf = ({ text, label = text, also }) => [...new Set([text, label, ...(also?.split("|") ?? [])])];
    this.entries = names.flatMap((name) => textsOf(name).map((text) => ({ name, text, ...formsOf(text) })));
  }

  // The names that hold the text, and those among them that are just that text.
  find(typed) {
    const { folded, spellings } = formsOf(typed);
    const inAnySpelling = (entry, test) => spellings.some((wanted, at) => test(entry.spellings[at], wanted));
    const isSame = (name, wanted) => wanted.letters && name.letters === wanted.letters;
    const holding = this.entries.filter((entry) => entry.folded.includes(folded) || inAnySpelling(entry, holds));
    const exact = holding.filter((entry) => entry.folded === folded || inAnySpelling(entry, isSame));
    const namesOf = (entries) => [...new Set(entries.map(({ name }) => name))];
    return { holding: namesOf(holding), exact: namesOf(exact) };
  }
}
