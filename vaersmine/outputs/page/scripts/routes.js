// Which view an address stands for.

import { addressOf } from "./address.js";
import { names, run } from "./data/run.js";
import { html } from "./dom.js";
import { capitalized } from "./format.js";
import { aboutView } from "./views/about.js";
import { findingsView } from "./views/findings.js";
import { eventsView, productsView } from "./views/index.js";
import { itemView } from "./views/item.js";
import { pairView } from "./views/pair.js";
import { searchView } from "./views/search.js";
import { storyView } from "./views/story.js";
import { tablesView } from "./views/tables.js";
import { watchView } from "./views/watch.js";

const MENU = [
  { view: "findings", title: "Findings", draw: findingsView },
  { view: "products", title: capitalized(run.words.products), draw: productsView },
  { view: "events", title: "Events", draw: eventsView },
  run.watchLists.length > 0 && { view: "watch", title: "Watch lists", draw: watchView },
  { view: "tables", title: "Tables", draw: tablesView },
  { view: "about", title: "Data and methods", draw: aboutView },
].filter(Boolean);

function menuEntry(state) {
  if (state.search?.trim() || state.product || state.event || state.finding) return null;
  return MENU.find(({ view }) => view === state.view) ?? MENU[0];
}

export function chooseView(subset, state, whole) {
  const entry = menuEntry(state);
  if (entry) return entry.draw(subset, state, whole);
  if (state.search) return searchView(subset, state.search);
  if (state.finding) return storyView(subset, Number(state.finding));
  const asked = ["product", "event"].filter((item) => state[item]);
  const chosen = asked.map((item) => names[item].byKey.get(state[item]));
  // A link may be typed by hand, or come from another week's page.
  if (chosen.includes(undefined)) return searchView(subset, asked.map((item) => state[item]).join(" "));
  return chosen.length === 2 ? pairView(subset, ...chosen) : itemView(subset, ...chosen);
}

export const menuLinks = (state) =>
  MENU.map((entry) =>
    html(
      "a",
      { href: addressOf({ view: entry.view }), "aria-current": entry === menuEntry(state) && "page" },
      entry.title,
    ),
  );
