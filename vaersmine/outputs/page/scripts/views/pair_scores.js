// A pair's scores under every view, and by every method.

import { mainMeasures, plottable, run } from "../data/run.js";
import { note, section } from "../dom.js";
import { counted, interval, isKnown, score } from "../format.js";
import { figure } from "../parts/figure.js";
import { link } from "../parts/links.js";
import { measureColumn } from "../parts/pair_table.js";
import { countColumn, nameColumn, plainTable, scoreColumn } from "../parts/table.js";
import { forest, guidesLine } from "../plots/forest.js";
import { captionOf, pairName } from "../wording.js";
import { checksLine } from "./pair_checks.js";

// The run's own view has all the pair's scores, and any other has the main ones.
function viewsOf(pair) {
  const views = pair.views ? JSON.parse(pair.views) : [{ VIEW: "run", TITLE: "In this analysis" }];
  return views.map((view) => (view.VIEW === "run" ? { ...view, ...pair, TITLE: view.TITLE } : view));
}

function otherScores(pair) {
  const measures = run.measures.filter((measure) => !measure.main && isKnown(pair[measure.estimate]));
  const columns = [
    nameColumn("Other scores", (measure) => `${measure.title} (${measure.estimate})`),
    { title: "Estimate and limits", show: (measure) => interval(pair, measure) },
    { title: "Coverage", show: (measure) => measure.coverage && `${measure.coverage}%` },
  ];
  return measures.length > 0 && plainTable("Other scores", columns, measures);
}

export function scoresSection(subset, pair) {
  const views = viewsOf(pair);
  const describe = (row) => ({
    label: row.TITLE,
    remark: `${counted(row.N, "report")}, ${score(row.E)} expected${row.HOLDS === false ? "; no signal" : ""}`,
  });
  const columns = [
    nameColumn("View", (row) => row.TITLE),
    countColumn("Reports", "N"),
    scoreColumn("Expected", "E"),
    ...(isKnown(pair.E_RGPS) ? [scoreColumn("Expected, adjusted", "E_RGPS")] : []),
    ...mainMeasures.map(measureColumn),
  ];
  return section(
    "How much more than expected?",
    figure({
      caption: captionOf(subset, `Scores of ${pairName(pair)}`, guidesLine(mainMeasures), checksLine(pair)),
      draw: (width) => forest(views, plottable(mainMeasures), describe, width),
    }),
    plainTable("Scores under every view", columns, views),
    run.caveats.length > 0 && note(link({ view: "about" }, "What to bear in mind"), " when reading these scores."),
    otherScores(pair),
  );
}
