// The watch lists: pairs that are shown whatever their scores.

import { run } from "../data/run.js";
import { html, note, paragraph, section } from "../dom.js";
import { counted } from "../format.js";
import { link } from "../parts/links.js";
import { pairTable } from "../parts/pair_table.js";
import { leftOutLine } from "../wording.js";

function watchSection(subset, { text: name, condition }, at) {
  const rows = subset.watch.rows().filter((row) => row.list === at);
  return section(
    name,
    condition && note("Pairs where ", html("code", {}, condition)),
    pairTable(subset, { id: `watch-${at}`, title: `Watch list: ${name}`, rows, none: "No pair is on this list." }),
  );
}

export function watchView(subset, state) {
  const chosen = run.watchLists.find(({ text }) => text === state.list);
  const cut = leftOutLine(subset.watch, "row");
  return {
    title: "Watch lists",
    content: [
      paragraph("These pairs are followed whatever their scores. Being on a list does not make a pair a signal."),
      run.watchLists.map((list, at) => (!chosen || list === chosen) && watchSection(subset, list, at)),
      chosen && run.watchLists.length > 1 && paragraph(link({ view: "watch" }, "All watch lists")),
      note(cut),
      run.watchListsLeftOut > 0 && note(`${counted(run.watchListsLeftOut, "list")} did not fit on this page.`),
    ],
  };
}
