// A method's effective policy, with the layer that gave each value.

/** @import { Origin } from "../types.js" */
import { h } from "../dom.js";
import { badge, table } from "./widgets.js";

/** @param {Origin[]} values */
export function policyTable(values) {
  const stated = values.filter((v) => v.layer !== "default");
  const defaults = values.filter((v) => v.layer === "default");
  return [
    table(["Key", "Value", ">Layer"], stated.map((v) => [
      h("span", "name nowrap", v.key), h("code", {}, v.value), badge(v.layer.endsWith("override") ? "degraded" : "passed", v.layer),
    ]), "Every value is the default."),
    h("p", "defaults", badge("neutral", "default"), defaults.map((v) => h("span", "pair", h("span", "quiet", `${v.key} `), v.value))),
  ];
}
