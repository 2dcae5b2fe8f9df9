// What each check made of a pair.

import { run } from "../data/run.js";
import { bullets, html, note, paragraph, section } from "../dom.js";
import { capitalized } from "../format.js";

// A plot may travel alone, so it says when there is more to know.
export function checksLine(pair) {
  if (pair.DOUBTS) return "A check offers another explanation for this pair.";
  return pair.CAUTIONS && "A check raised a caution for this pair.";
}

const raisedItem = ({ QUESTION, VERDICT, SENTENCE }) =>
  html(
    "li",
    {},
    html("span", { class: "verdict" }, capitalized(VERDICT)),
    html("div", {}, html("h3", {}, QUESTION), paragraph(SENTENCE)),
  );

function checkResults(pair) {
  if (!pair.STANDING && !pair.views) return note("The checks are run on pairs that stand out, and on watched ones.");
  if (!pair.views) return note("This pair’s checks and views did not fit on this page.");
  const verdicts = new Map(JSON.parse(pair.checks ?? "[]").map((verdict) => [verdict.CHECK, verdict]));
  const [own, ...views] = JSON.parse(pair.views);
  const failed = views.filter((view) => own.HOLDS && !view.HOLDS);
  const remark = ({ CHECK }) => {
    const view = failed.find(({ VIEW }) => VIEW.replace("without ", "") === CHECK);
    const SENTENCE = `${view?.TITLE} it is no signal. That was not enough to raise a doubt or a caution.`;
    return view && { VERDICT: "note", SENTENCE };
  };
  const checks = run.checks.map((check) => ({ ...check, ...(verdicts.get(check.CHECK) ?? remark(check)) }));
  const raised = ["doubt", "caution", "note"].flatMap((verdict) => checks.filter((check) => check.VERDICT === verdict));
  const group = (title, members) => {
    const questions = members.map((check) => [check.QUESTION, check.NOT_RUN && ` (${check.NOT_RUN})`]);
    return members.length > 0 && html("div", { class: "note" }, paragraph(title), bullets(questions));
  };
  return [
    raised.length ? html("ul", { class: "checks" }, raised.map(raisedItem)) : paragraph("No check found one."),
    group(
      "These checks raised no doubt or caution of their own:",
      checks.filter((check) => !check.VERDICT && !check.NOT_RUN),
    ),
    group(
      "These could not be run:",
      checks.filter((check) => check.NOT_RUN),
    ),
  ];
}

export const checksSection = (pair) => section("Is there another explanation?", checkResults(pair));
