// A table of resources, with a minute's trend for each.

/** @import { List, Resource } from "../types.js" */
import { h, patch, svg } from "../dom.js";
import { kindName, latency } from "../format.js";
import { resourceLink } from "../links.js";
import { nameLink, rateCells, rateColumns, steadyUnderPointer, table } from "./widgets.js";

/** @param {Resource} resource */
function trend({ calls, refused, failed }) {
  const top = Math.max(1, ...calls);
  const area = (/** @type {number[]} */ counts, /** @type {string} */ tone) =>
    svg("polyline", { class: tone, points: `-2,24 ${counts.map((n, i) => `${i * 3},${(21 - (19 * Math.min(n, top)) / top).toFixed(1)}`).join(" ")} 90,24` });
  return svg("svg", { class: "trend", viewBox: "1 0 86 22", width: 86, height: 22, "aria-hidden": "true" },
    area(calls, "neutral"), refused.some(Boolean) && area(refused, "refused"), failed.some(Boolean) && area(failed, "failed"));
}

export function resourceTable() {
  const element = h("div", "resources");
  const steady = steadyUnderPointer(element, (/** @type {Resource} */ r) => resourceLink(r));
  return {
    element,
    /** @param {List<Resource>} resources @param {string} [whenEmpty] */
    show(resources, whenEmpty = "No calls in the last five minutes.") {
      const rows = steady(resources ?? []).map((r) => [
        nameLink(resourceLink(r), r.resource), h("span", "quiet", r.app), h("span", "quiet nowrap", kindName(r.kind)),
        trend(r), ...rateCells(r.rates), latency(r.p50), latency(r.p99),
      ]);
      patch(element, table(["Resource", "Application", "Kind", "Last minute", ...rateColumns, ">Median", ">99th"], rows, whenEmpty));
    },
  };
}
