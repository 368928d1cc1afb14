// The list of entities, and one entity with its records and its neighbours.

import { button, counted, element, hints, marked, pager, percent, recordName } from "./elements.js";
import { get } from "./server.js";

const DOUBTFUL = 0.1;

/** Where the list was left, so that coming back finds it there. */
const list = { search: "", page: 0 };

export async function entitiesScreen(page) {
  const row = (entity) =>
    element(
      "a.row",
      { href: `#entity/${entity.record}`, id: `entity-${entity.record}` },
      summary(entity),
      entity.doubt >= DOUBTFUL && element("span.badge.doubt", `${percent(entity.doubt)} doubt`),
      element("span.size", counted(entity.size, "record")),
    );
  const { field, results, update } = searching(page, list, "Search any value or id", (found) => [
    element("p.aside", `${counted(found.total, "entity", "entities")}, the doubtful first`),
    element("div.card", found.entities.map(row)),
  ]);
  await update();
  const keys = hints(["/", "search"], ["↑ ↓", "move"], ["Enter", "open"], ["← →", "turn the page"]);
  return { content: [element("div.heading", element("h1", "Entities"), keys), field, results], update };
}

export async function entityScreen(page, record, turn = 0) {
  const entity = await get("entity", { record, page: turn });
  const compare = (left, right) =>
    button("button", "Compare", "c", () => (location.hash = `pair/${left}/${right}`));
  const takeOut = ({ record: leaving, partner }) => {
    // The address names the entity by a record, which must be one that stays.
    if (leaving === Number(record)) history.replaceState(null, "", `#entity/${partner}`);
    page.change("take-out", { record: leaving });
  };
  const member = (each) =>
    element(
      "tr.row",
      { tabindex: 0, id: `record-${each.record}` },
      element("th", { scope: "row" }, recordName(each)),
      each.cells.map((cell, k) => element("td", { dir: "auto", "data-name": entity.columns[k] }, marked(cell))),
      element(
        "td.actions",
        entity.size > 1 && [
          compare(each.record, each.partner),
          button("button", "Take out", "x", () => takeOut(each)),
        ],
      ),
    );
  const other = (each) =>
    element(
      "div.row",
      { tabindex: 0 },
      element("a.grow", { href: `#entity/${each.record}`, tabindex: -1 }, summary(each)),
      element("span.size", counted(each.size, "record")),
      each.probability !== undefined && element("span.chance", percent(each.probability)),
      element(
        "span.actions",
        compare(...(each.pair ?? [entity.record, each.record])),
        button("button", "Join", "j", () => page.change("join", { left: entity.record, right: each.record })),
      ),
    );
  const query = { search: "", page: 0, besides: entity.record };
  const { field, results } = searching(page, query, "Search for another entity to join", (found) => [
    query.search && element("div.card", found.entities.map(other)),
  ]);
  const back = button("button.back", "All entities", "escape", () => (location.hash = "entities"));
  const names = entity.columns.map((name) => element("th", { scope: "col" }, name));
  const content = [
    element(
      "div.heading",
      element("h1", { dir: "auto" }, entity.title),
      element("span.badge", counted(entity.size, "record")),
      back,
    ),
    element(
      "div.card.scroll",
      element(
        "table.members",
        element("thead", element("tr", element("td"), names, element("td"))),
        element("tbody", entity.members.map(member)),
      ),
    ),
    pager(entity, (to) => location.replace(`#entity/${record}/${to}`)),
    hints(["↑ ↓", "move"], ["C", "compare"], ["X", "take out"], ["J", "join"], ["/", "search"]),
    element(
      "section.near",
      element("h2", entity.near.length ? "Could be the same" : "No other entity comes close"),
      element("div.card", entity.near.map(other)),
    ),
    element("section.found", field, results),
  ];
  return { content };
}

function summary({ title, caption }) {
  return element("span.grow", element("b", { dir: "auto" }, title), element("small", { dir: "auto" }, caption));
}

/** A search field, and the results that follow it. `query` is changed in place. */
function searching(page, query, label, draw) {
  const results = element("div");
  let latest = 0;
  const update = async (change) => {
    const turn = ++latest;
    const found = await get("entities", Object.assign(query, change));
    if (turn !== latest) return;
    const nothing = !found.total && element("p.empty", "No entity has all of these words.");
    const turning = query.besides === undefined && pager(found, (to) => update({ page: to }).catch(page.fail));
    results.replaceChildren(element("div", nothing || draw(found), turning));
  };
  const field = element("input", {
    type: "search",
    id: "search",
    value: query.search,
    placeholder: label,
    "aria-label": label,
    autocomplete: "off",
    spellcheck: false,
    oninput: () => update({ search: field.value, page: 0 }).catch(page.fail),
  });
  return { field, results, update };
}
