// A plot with its title, its data's dates and its cautions, on the page and when saved.

import { button, fill, html } from "../dom.js";
import { savePlot } from "../download.js";
import { paged } from "./paged.js";

const SAVED_WIDTH = 820;
const PRINTED_WIDTH = 680;
const LEAST_WIDTH = 260;

const plotWidth = () => Math.max(LEAST_WIDTH, document.querySelector("main").clientWidth);

// `draw(width, count)` gives the plot as strips, one under the other, between which a sheet of paper may end.
// With `paging`, it draws the first `count` rows.
export function figure({ caption, draw, paging, numbers }) {
  const { title, remarks } = caption;
  const plot = html("div", { class: "plot", role: "img", "aria-label": title });
  let count;

  // On paper, a long plot's legend and axis stand at the top of each sheet.
  function redraw(width = plotWidth()) {
    const strips = draw(width, count);
    fill(plot, paging && html("div", { class: "plot-head" }, strips.splice(0, 2)), strips);
  }
  plot.addEventListener("redraw", ({ detail }) => redraw(detail ?? undefined));

  function drawFirst(rows) {
    count = rows;
    redraw();
  }

  function save() {
    const cut = count < paging?.total ? [`The first ${count} of ${paging.total}.`] : [];
    savePlot({ ...caption, remarks: [...cut, ...remarks] }, draw(SAVED_WIDTH, count), SAVED_WIDTH);
  }

  const controls = paging ? paged({ ...paging, draw: drawFirst }).controls : redraw();
  return html(
    "figure",
    { class: paging && "long" },
    html("h3", {}, title),
    plot,
    html("figcaption", {}, remarks.join(" ")),
    html("div", { class: "tools" }, controls, button("Save plot", save), numbers),
  );
}

export function redrawPlots(width, within = document) {
  for (const plot of within.querySelectorAll(".plot")) plot.dispatchEvent(new CustomEvent("redraw", { detail: width }));
}

export function keepPlotsFitted() {
  addEventListener("beforeprint", () => redrawPlots(PRINTED_WIDTH));
  for (const name of ["resize", "afterprint"]) addEventListener(name, () => redrawPlots(plotWidth()));
}
