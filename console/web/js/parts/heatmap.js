// The busiest values of a rule, over time.

/** @import { HeatMap, HeatRow } from "../types.js" */
import { h } from "../dom.js";
import { amount, moment } from "../format.js";
import { card } from "./widgets.js";

const shades = 5;
const sum = (/** @type {number[]} */ counts) => counts.reduce((a, b) => a + b, 0);

/** @param {HeatMap} map */
export function heatMap(map) {
  const busiest = Math.max(1, ...map.rows.flatMap((row) => row.passed.map((n, i) => n + row.refused[i])));
  const timeOf = (/** @type {number} */ column) => moment((map.start + column * map.step) * 1000);

  /** @param {HeatRow} row @param {number} column */
  function cell(row, column) {
    const passed = row.passed[column];
    const refused = row.refused[column];
    const shade = Math.ceil(shades * Math.sqrt((passed + refused) / busiest));
    return h("i", { class: `shade-${shade} ${refused ? "refused" : "passed"}`, title: `${timeOf(column)}: ${passed} passed, ${refused} refused` });
  }

  const key = [h("span", "key passed", h("i"), "All passed"), h("span", "key refused", h("i"), "Some refused")];
  return card("Hot values", key, h("div", "heat",
    h("code", "quiet", map.rule), h("span", "quiet right", "Passed"), h("span", "quiet right", "Refused"),
    map.rows.map((row) => [
      h("span", { class: row.value ? "value name" : "value quiet", title: row.value }, row.value || "(no value)"),
      h("span", "cells", row.passed.map((_, column) => cell(row, column))),
      h("span", "right", amount(sum(row.passed))),
      h("span", sum(row.refused) ? "right toned refused" : "right zero", amount(sum(row.refused))),
    ]),
    h("span", "times quiet", h("span", {}, timeOf(0)), h("span", {}, "now"))));
}
