// Links to the views of a product, an event and a pair.

import { addressOf } from "../address.js";
import { eventOf, productOf } from "../data/run.js";
import { html } from "../dom.js";

export const link = (state, ...children) => html("a", { href: addressOf(state) }, children);
export const nameLink = (name, text = name.label) => link({ [name.item]: name.key }, text);
export const pairState = (row) => ({ product: productOf(row).key, event: eventOf(row).key });
export const pairLink = (row, ...children) => link(pairState(row), children);

export const storyLink = (row, ...children) => link({ finding: row.FINDING }, children);

export const pairTitle = (row) => [eventOf(row).label, " ", html("span", {}, `with ${productOf(row).label}`)];
export const pairHeading = (row) => html("h3", {}, pairLink(row, pairTitle(row)));

// Each tab has a `title` and the `state` that it leads to.
export function tabs(label, entries, chosen) {
  const tab = (entry) =>
    html(
      "a",
      { href: addressOf(entry.state), "aria-current": entry === chosen && "true", "data-stay": "" },
      entry.title,
    );
  return html("nav", { class: "tabs", "aria-label": label }, entries.map(tab));
}
