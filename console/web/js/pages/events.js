// What has happened lately.

/** @import { Page } from "../types.js" */
import { get } from "../api.js";
import { h, patch } from "../dom.js";
import { eventList } from "../parts/event_list.js";
import { heading } from "../parts/widgets.js";

/** @returns {Page} */
export function eventsPage() {
  const body = h("section", "card");
  return {
    title: "Events",
    element: h("div", "stack", heading("Events", "Breakers, ejections and changes, the newest first"), body),
    refreshers: [async () => patch(body, eventList(await get("events")))],
  };
}
