// The small pieces that every page is made of.

/** @import { Content } from "../dom.js" */
/** @import { Rates, Tags } from "../types.js" */
import { h } from "../dom.js";
import { amount } from "../format.js";

/** @param {Content} title @param {Content} subtitle @param {Content[]} actions */
export const heading = (title, subtitle, ...actions) =>
  h("header", "heading", h("div", {}, h("h1", {}, title), h("p", "quiet", subtitle)), h("div", "actions", ...actions));

/** @param {string} title @param {Content} aside @param {Content[]} body */
export const card = (title, aside, ...body) => h("section", "card", h("header", {}, h("h2", {}, title), h("div", "aside", aside)), ...body);

/** @param {Content[]} text */
export const empty = (...text) => h("p", "empty", ...text);

/** @param {string} tone @param {string} text */
export const badge = (tone, text) => h("span", `badge ${tone}`, text);

/** @param {string} text @param {() => void} onclick @param {string} [look] */
export const button = (text, onclick, look = "") => h("button", { type: "button", class: `button ${look}`, onclick }, text);

/** @param {string} href @param {string} text */
export const link = (href, text) => h("a", { href, class: "link" }, text);

/** @param {string} href @param {string} name */
export const nameLink = (href, name) => h("a", { href, class: "name" }, name);

/** @param {Tags} tags */
export const tagList = (tags) => Object.entries(tags ?? {}).map(([key, value]) => h("span", "tag", `${key}=${value}`));

/**
 * @param {string[]} columns a leading ">" aligns one to the right
 * @param {Content[][]} rows
 * @param {string} whenEmpty
 */
export function table(columns, rows, whenEmpty) {
  if (rows.length === 0) return empty(whenEmpty);
  const align = columns.map((title) => ({ class: title.startsWith(">") && "right" }));
  return h("div", "scroll", h("table", {},
    h("thead", {}, h("tr", {}, columns.map((title, i) => h("th", align[i], title.replace(">", ""))))),
    h("tbody", {}, rows.map((cells) => h("tr", {}, cells.map((cell, i) => h("td", align[i], cell)))))));
}

export const outcomes = /** @type {const} */ (["passed", "refused", "failed", "degraded"]);
export const rateColumns = [">Passed/s", ">Refused/s", ">Failed/s", ">Degraded/s"];

/** Only trouble has colour, so that the eye finds it. @param {Rates} rates */
export const rateCells = (rates) =>
  outcomes.map((name) => h("span", rates[name] === 0 ? "zero" : name === "passed" ? "" : `toned ${name}`, amount(rates[name])));

/**
 * Returns a function that keeps a list in the order last shown while the pointer is over it, so that a row does not
 * move away from a click.
 * @template T
 * @param {Element} element
 * @param {(item: T) => string} keyOf
 */
export function steadyUnderPointer(element, keyOf) {
  /** @type {Map<string, number>} */
  let places = new Map();
  return (/** @type {T[]} */ items) => {
    const placeOf = (/** @type {T} */ item) => places.get(keyOf(item)) ?? places.size;
    const shown = element.matches(":hover") ? items.toSorted((a, b) => placeOf(a) - placeOf(b)) : items;
    places = new Map(shown.map((item, i) => [keyOf(item), i]));
    return shown;
  };
}
