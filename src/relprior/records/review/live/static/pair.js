// Two records side by side, and why the matcher thinks what it does of them.

import { button, element, marked, percent, recordName, signed } from "./elements.js";
import { get } from "./server.js";

const SIGNS = { same: ["=", "the same"], alike: ["≈", "the same words"], differs: ["≠", "differs"] };
const ANSWERS = { yes: "You answered yes", no: "You answered no", skip: "You skipped this pair" };

/** The next pair to answer. */
export async function questionScreen(page) {
  const later = sessionStorage.getItem("sample") === "later";
  const { pair, sample } = await get("question", { sample: !later, ...page.question });
  const open = sample.answered < sample.size;
  const setSample = (when) => () => {
    sessionStorage.setItem("sample", when);
    page.question = null;
    page.show();
  };
  let notice = null;
  if (open && !later) {
    notice = element(
      "div.notice",
      element("b", `Checking accuracy: pair ${sample.answered + 1} of ${sample.size}`),
      element("progress", { value: sample.answered, max: sample.size }),
      button("button", "Not now", "l", setSample("later")),
    );
  } else if (open) {
    notice = element(
      "div.notice",
      element("span", `${sample.size - sample.answered} of the sample’s pairs are still open.`),
      button("button", "Answer them", "l", setSample("now")),
    );
  } else if (sample.size) {
    const again = "The sample is answered. Run relprior evaluate again, on the same file as before.";
    notice = element("div.notice", again);
  }
  if (!pair) {
    const advice = "Look through the entities, or download the results.";
    const done = element("div.empty", element("h1", "No pair is left to ask about"), advice);
    return { content: [notice, done] };
  }
  const heading = element("div.heading", element("h1", "Are these the same?"));
  return { content: [notice, heading, comparison(pair)], ...answering(page, pair) };
}

/** Any two records. */
export async function pairScreen(page, left, right) {
  const pair = await get("pair", { left, right });
  const heading = element(
    "div.heading",
    element("h1", "Two records"),
    pair.answer && element(`span.badge.${pair.answer}`, ANSWERS[pair.answer]),
    button("button.back", "Back", "escape", () => history.back()),
  );
  return { content: [heading, comparison(pair)], ...(pair.answerable && answering(page, pair)) };
}

function answering(page, pair) {
  const [left, right] = pair.records.map((each) => each.record);
  const answer = (word) => () => page.change("answer", { left, right, answer: word });
  return {
    asked: { left, right },
    answers: [
      button("button.yes", "Same", "y", answer("yes")),
      button("button.no", "Different", "n", answer("no")),
      button("button", "Skip", "s", answer("skip")),
    ],
  };
}

function comparison({ records, rows, opinion }) {
  const value = (pieces) =>
    element("td.value", { dir: "auto" }, pieces.length ? marked(pieces) : element("i", "blank"));
  const row = ({ name, left, right, state }) =>
    element(
      `tr.${state}`,
      element("th", { scope: "row" }, name, state === "unused" && element("small", "not compared")),
      value(left),
      element("td.sign", { title: SIGNS[state]?.[1] || null }, SIGNS[state]?.[0]),
      value(right),
    );
  const [left, right] = records.map((each) => element("th", { scope: "col" }, recordName(each)));
  const table = element(
    "table.pair",
    element("thead", element("tr", element("td"), left, element("td.sign"), right)),
    element("tbody", rows.map(row)),
  );
  const blind = "This pair is in the sample that measures accuracy, so the matcher’s opinion is hidden.";
  if (!opinion) return element("div", element("section.card", table), element("p.aside", blind));
  return element(
    "div.columns",
    element("div", element("section.card", table), context(opinion)),
    waterfall(opinion),
  );
}

function waterfall({ probability, steps, ruled_out }) {
  let total = 0;
  const spans = steps.map(({ evidence }) => [total, (total += evidence)]);
  const low = Math.min(-1, ...spans.flat());
  const place = (value) => (value - low) / (Math.max(1, ...spans.flat()) - low);
  const row = (name, label, hint, [from, to]) =>
    element(
      `tr.${name}`,
      { title: hint },
      element("th", { scope: "row" }, label),
      element(
        "td.track",
        { "--zero": place(0), "--from": place(Math.min(from, to)), "--to": place(Math.max(from, to)) },
        element(to >= from ? "span.for" : "span.against"),
      ),
      element("td.evidence", signed(to - from)),
    );
  return element(
    "section.card.why",
    element("h2", element("b", percent(probability)), "likely the same, says the matcher"),
    element(
      "table.waterfall",
      element("tbody", steps.map(({ name, hint }, k) => row(hint ? "context" : "field", name, hint, spans[k]))),
      element("tfoot", row("total", "Log-odds", null, [0, total])),
    ),
    element(
      "p.aside",
      ruled_out ?? `Log-odds of ${signed(total)} are a probability of ${percent(probability)}.`,
    ),
  );
}

function context({ rivals, chain }) {
  const link = (one, other, ...content) =>
    element("a.row", { href: `#pair/${one.record}/${other.record}` }, ...content);
  const rival = ({ records: [own, other], caption, probability, joined }) =>
    link(
      own,
      other,
      element(
        "span.grow",
        element("span", "Next best for ", recordName(own), ": ", recordName(other), joined && ", in its entity too"),
        element("small", { dir: "auto" }, caption),
      ),
      element("span.chance", percent(probability)),
    );
  const step = ({ records: [one, other], reason }) =>
    link(
      one,
      other,
      element("span.grow", element("span", recordName(one), " and ", recordName(other)), element("small", reason)),
    );
  const section = (name, title, rows) => rows.length > 0 && element(`section.${name}`, element("h2", title), element("div.card", rows));
  return element(
    "div",
    section("chain", "What joins them in one entity", chain.map(step)),
    section("rivals", "Rivals", rivals.map(rival)),
  );
}
