// The files to download.

import { counted, element } from "./elements.js";

const ABOUT = {
  master: ["Master list", "One best record for each entity, and where each value came from."],
  clusters: ["Clusters", "Every record, with the number of its entity."],
  matches: ["Matches", "Every matching pair, with both records and the evidence."],
  labels: ["Labels", "Your answers, as they are in the labels file."],
};

export async function resultsScreen({ status }) {
  const file = ([name, suffixes]) =>
    element(
      "div.row",
      element("span.grow", element("b", ABOUT[name][0]), element("small", ABOUT[name][1])),
      element(
        "span.actions",
        suffixes.map((suffix) =>
          element(
            "a.button",
            { href: `download/${name}${suffix}`, "aria-label": `${name}${suffix}`, download: "" },
            suffix === ".csv" ? "CSV" : "Excel",
          ),
        ),
      ),
    );
  const table = ({ name, records }) =>
    element("div.row", element("bdi.grow", name), element("span.size", counted(records, "record")));
  const content = [
    element("div.heading", element("h1", "Results")),
    element("div.card.files", Object.entries(status.downloads).map(file)),
    element(
      "p.aside",
      "A download waits until the matcher has learned from every answer. ",
      "It then holds what relprior link finds with ",
      element("code", `--labels ${status.file}`),
      ".",
    ),
    element("section", element("h2", "Tables"), element("div.card", status.tables.map(table))),
  ];
  return { content };
}
