// Showing the view that the address names, and keeping the address in step with the controls.

import { addressOf, addressWith, readAddress } from "./address.js";
import { run } from "./data/run.js";
import { openSubset } from "./data/subset.js";
import { fill, html } from "./dom.js";
import { keepPlotsFitted } from "./parts/figure.js";
import { keepPlace, restorePlace } from "./place.js";
import { chooseView, menuLinks } from "./routes.js";
import { dataLine } from "./wording.js";

const [main, menu, search, picker, dates] = ["main", "menu", "search", "subset", "dates"].map((id) =>
  document.getElementById(id),
);

async function show() {
  main.ariaBusy = "true";
  const [address, state] = [location.hash, readAddress()];
  const record = run.subsets.find(({ name }) => name === state.subset);
  const [whole, subset] = await Promise.all([run.subsets[0], record ?? run.subsets[0]].map(openSubset));
  if (address !== location.hash) return false;

  const { title, heading, content, style } = chooseView(subset, state, whole);
  const lost = state.subset && !record && `This page has no subset “${state.subset}”, so it shows all reports.`;
  const banner =
    lost || (!subset.isWhole && [`Subset “${subset.name}”: only reports where `, html("code", {}, subset.condition)]);
  fill(main, banner && html("p", { class: "banner" }, banner), html("h1", { tabindex: -1 }, heading ?? title), content);
  main.className = style ?? "";
  fill(menu, menuLinks(state));
  fill(dates, dataLine(subset));
  document.title = `${title} · ${run.title}`;
  picker.selectedIndex = Math.max(0, run.subsets.indexOf(record));
  if (search.value !== (state.search ?? "")) search.value = state.search ?? "";
  main.ariaBusy = "false";
  return true;
}

// A search is one step of the history, however many letters it has.
function onSearch() {
  const step = readAddress().search ? "replaceState" : "pushState";
  history[step](null, "", addressOf({ search: search.value }));
  show();
}

function onPick() {
  history.pushState(
    null,
    "",
    // Each subset numbers its own findings.
    addressWith({ subset: picker.selectedIndex > 0 && run.subsets[picker.selectedIndex].name, finding: null }),
  );
  show();
}

fill(
  picker,
  run.subsets.map(({ name }, at) => html("option", { value: name }, at ? name : "All reports")),
);
picker.closest("label").hidden = run.subsets.length === 1;
picker.addEventListener("change", onPick);
search.addEventListener("input", onSearch);
search.form.addEventListener("submit", (event) => {
  event.preventDefault();
  main.querySelector("h1").focus();
});
document.getElementById("skip").addEventListener("click", () => main.querySelector("h1").focus());
addEventListener("hashchange", async () => (await show()) && restorePlace(true));
keepPlotsFitted();
keepPlace();
document.querySelector("header").hidden = false;
await show();
restorePlace(false);
