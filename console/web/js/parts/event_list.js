// A list of events, newest first.

/** @import { FleetEvent, List } from "../types.js" */
import { h } from "../dom.js";
import { counted, moment } from "../format.js";
import { empty } from "./widgets.js";

/** @param {FleetEvent} e */
function toneOf(e) {
  if (e.kind === "breaker") return e.detail === "closed" ? "good" : e.detail === "open" ? "severe" : "notable";
  if (e.kind === "rules-refused") return "severe";
  if (e.kind === "change") return "passed";
  return e.kind === "rules" ? "neutral" : "notable";
}

/** @param {List<FleetEvent>} events */
export function eventList(events) {
  if (!events) return empty("Nothing has happened yet.");
  return h("ul", "events", events.map((e) => h("li", {},
    h("time", "quiet", moment(e.time)),
    h("span", `dot ${toneOf(e)}`),
    h("span", "detail",
      h("span", "name", e.resource || e.app || "Every consumer"), ` ${e.kind === "change" ? "" : `${e.kind}: `}${e.detail}`,
      h("span", "quiet", ` · ${e.resource && `${e.app}, `}${e.count > 1 ? counted(e.count, "report") : e.source}`)))));
}
