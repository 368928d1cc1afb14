// The frame of the page: which screen is shown, the counts, changes and their undoing, the keys.

import { element, number } from "./elements.js";
import { entitiesScreen, entityScreen } from "./entities.js";
import { pairScreen, questionScreen } from "./pair.js";
import { resultsScreen } from "./results.js";
import { get, post, Unreachable } from "./server.js";

const POLL_MS = 1000;
const SCREENS = {
  pairs: [questionScreen, "#pairs"],
  pair: [pairScreen, "#entities"],
  entities: [entitiesScreen, "#entities"],
  entity: [entityScreen, "#entities"],
  results: [resultsScreen, "#results"],
};
const find = (selector) => document.querySelector(selector);
const main = find("main");

/** What the screens share. `question` is the pair that stays on show until it is answered. */
const page = { status: null, question: null, show, change, fail };
let screen = {};
let latest = 0;
let changing = false;
let lasting = false;

async function show() {
  const [name, ...parts] = location.hash.slice(1).split("/");
  const [draw, tab] = Object.hasOwn(SCREENS, name) ? SCREENS[name] : SCREENS.pairs;
  const turn = ++latest;
  const drawn = await draw(page, ...parts).catch(fail);
  if (!drawn || turn !== latest) return;
  screen = drawn;
  if (draw === questionScreen) page.question = screen.asked;
  keepingFocus(() => {
    main.replaceChildren(...screen.content.filter((part) => part));
    find("#answers").replaceChildren(...(screen.answers ?? []));
  });
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === tab ? "page" : null;
  }
}

async function keepingFocus(redraw) {
  const { id, dataset } = document.activeElement;
  await redraw();
  if (document.activeElement !== document.body) return;
  const again = document.getElementById(id) ?? (dataset.key && find(`footer [data-key="${dataset.key}"]`));
  (again || main).focus({ preventScroll: true });
}

/** Store a change, then redraw. A key pressed meanwhile would be meant for a pair not yet seen. */
async function change(what, body, question = null) {
  if (changing) return;
  main.ariaBusy = changing = true;
  try {
    showStatus(await post(what, body));
    page.question = question;
    await show();
  } catch (error) {
    fail(error);
  } finally {
    main.ariaBusy = changing = false;
  }
}

function showStatus(status) {
  const before = page.status?.counts ?? status.counts;
  if (status.version !== page.status?.version) {
    const count = ([name, value]) =>
      element(value === before[name] ? "div" : "div.moved", element("dt", name), element("dd", { id: `count-${name}` }, number(value)));
    find("#counts").replaceChildren(...Object.entries(status.counts).map(count));
  }
  if (lasting || changing) find("#problem").hidden = true;
  if (status.problem) fail(new Unreachable(status.problem));
  const saved = status.last ? `Saved · ${status.last.text}` : `Answers are saved in ${status.file}`;
  if (find("#saved").textContent !== saved) find("#saved").textContent = saved;
  find("#undo").disabled = !status.last;
  find("#learning").textContent = status.learning ? "Learning" : "Up to date";
  find("#learning").className = status.learning ? "busy" : "";
  page.status = status;
}

/** Show an error: until the server is well again, or else until the next change or screen. */
function fail(error) {
  lasting = error instanceof Unreachable;
  Object.assign(find("#problem"), { textContent: error.message, hidden: false });
}

/** Follow the learning, other tabs and edits to the file, but never swap what is being typed in. */
async function poll() {
  try {
    const { version } = page.status ?? {};
    const status = await get("status");
    if (changing || status.version < page.status?.version) return;
    showStatus(status);
    if (status.version === version || page.status.version !== status.version) return;
    await (screen.update ? keepingFocus(screen.update) : find("#search")?.value || show());
  } catch (error) {
    fail(error);
  } finally {
    setTimeout(poll, POLL_MS);
  }
}

function moveFocus(step) {
  const stops = [...main.querySelectorAll("#search, a.row, .row[tabindex]")];
  const at = stops.findIndex((stop) => stop.contains(document.activeElement));
  (at < 0 ? stops.find((stop) => stop.id !== "search") : stops[at + step])?.focus();
  return stops.length > 0;
}

/** Return whether the key meant something. */
function press(key, { target, repeat }) {
  const typing = target.matches("input");
  if (key === "arrowup") return moveFocus(-1);
  if (key === "arrowdown" || (typing && key === "enter")) return moveFocus(1);
  if (typing) {
    if (key === "escape") main.focus({ preventScroll: true });
    return key === "escape";
  }
  if (key === "/") {
    find("#search")?.focus();
    return true;
  }
  const selector = `[data-key="${CSS.escape(key)}"]`;
  const control = target.closest(".row")?.querySelector(selector) ?? find(`${selector}:not(.row *)`);
  if (!repeat) control?.click();
  return Boolean(control);
}

document.addEventListener("keydown", (event) => {
  const plain = !(event.ctrlKey || event.metaKey || event.altKey);
  if (plain && press(event.key.toLowerCase(), event)) event.preventDefault();
});
find("#undo").addEventListener("click", () => {
  const { number, pair } = page.status.last;
  change("undo", { number }, pair);
});
window.addEventListener("hashchange", async () => {
  find("#problem").hidden ||= !lasting;
  await show();
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
});
poll();
