// Building blocks. A string only ever becomes a text node, so a cell cannot become markup.

/** Make an element from "tag.class.class". Children that are null or false are left out. */
export function element(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) node.addEventListener(key.slice(2), value);
    else if (key.startsWith("--")) node.style.setProperty(key, value);
    else if (value !== null) node.setAttribute(key, value);
  }
  node.append(...children.flat().filter((child) => child));
  return node;
}

export const keycap = (key) => element("kbd", { "aria-hidden": true }, key === "escape" ? "Esc" : key.toUpperCase());

/** A button that `key` presses too: anywhere on the screen, or within its own row. */
export function button(name, label, key, onclick) {
  return element(name, { "data-key": key, onclick }, label, keycap(key));
}

export function hints(...pairs) {
  return element("p.hints", pairs.map(([key, what]) => element("span", element("kbd", key), what)));
}

/** The pieces of a value, with those that differ marked. */
export const marked = (pieces) =>
  pieces.map(([text, differs]) => (differs ? element("mark", text) : text));

export const recordName = ({ table, id }) =>
  element("span.record", table && element("bdi.table", table), element("bdi", id));

export const number = (count) => count.toLocaleString("en");

export const counted = (count, noun, plural = `${noun}s`) =>
  `${number(count)} ${count === 1 ? noun : plural}`;

/** Round a probability, but not to certainty. */
export function percent(probability) {
  if (probability > 0.99 && probability < 1) return ">99%";
  if (probability < 0.01 && probability > 0) return "<1%";
  return `${Math.round(100 * probability)}%`;
}

export function signed(value) {
  const size = Math.abs(value).toFixed(1);
  return size === "0.0" ? size : `${value < 0 ? "−" : "+"}${size}`;
}

export function pager({ page, pages }, turnTo) {
  const turn = (label, key, to) =>
    element(
      "button",
      { "data-key": key, disabled: to < 0 || to >= pages ? "" : null, onclick: () => turnTo(to) },
      label,
    );
  return (
    pages > 1 &&
    element(
      "div.pager",
      turn("← Previous", "arrowleft", page - 1),
      element("span", `Page ${number(page + 1)} of ${number(pages)}`),
      turn("Next →", "arrowright", page + 1),
    )
  );
}
