// The first page: what is wrong, then the fleet at a glance.

/** @import { Page, Status } from "../types.js" */
import { get } from "../api.js";
import { h, patch } from "../dom.js";
import { counted } from "../format.js";
import { appLink, pageLink } from "../links.js";
import { eventList } from "../parts/event_list.js";
import { problemList } from "../parts/problems.js";
import { resourceTable } from "../parts/resource_table.js";
import { healthOf } from "../parts/sidebar.js";
import { trafficCharts } from "../parts/traffic.js";
import { badge, card, heading, link, nameLink, rateCells, rateColumns, table } from "../parts/widgets.js";

const firstSteps = `g, err := guard.New(guard.Config{App: "web"})
agent, err := live.Start(ctx, live.Config{Registry: reg, Guard: g})`;

/** @param {Status} status */
const welcome = (status) => h("section", "card welcome",
  h("h2", {}, "No process reports yet"),
  h("p", "quiet", "This page fills in by itself when a program calls live.Start with the same registry:"),
  h("pre", {}, firstSteps),
  status.registry && h("p", "quiet", "Watching ", h("code", {}, status.registry)));

/** @param {Status} status */
const appTable = (status) => table(["Application", "Health", ...rateColumns], (status.apps ?? []).map((app) => {
  const { tone, text } = healthOf(status, app.name);
  return [nameLink(appLink(app.name), app.name), badge(tone, text), ...rateCells(app.rates)];
}), "None yet.");

/** @returns {Page} */
export function overviewPage() {
  const summary = h("span");
  const problems = problemList();
  const chart = trafficCharts();
  const resources = resourceTable();
  const [greeting, apps, events] = [h("div"), h("div"), h("div")];
  const traffic = h("div", { class: "stack", hidden: true },
    chart.element, card("Resources, the worst first", link(pageLink("resources"), "All resources"), resources.element));
  const lists = h("div", { class: "columns", hidden: true }, card("Applications", "", apps), card("Recent events", link(pageLink("events"), "All events"), events));
  return {
    title: "Overview",
    element: h("div", "stack", heading("Overview", summary), problems.element, greeting, traffic, lists),
    showStatus(status) {
      const count = (/** @type {"processes" | "providers"} */ what) => (status.apps ?? []).reduce((n, app) => n + app[what], 0);
      const reporting = count("processes") > 0;
      summary.textContent = [counted(status.apps?.length ?? 0, "application"), counted(count("processes"), "instance"), counted(count("providers"), "provider")].join(" · ");
      problems.show(status.problems ?? [], status.total, reporting);
      [greeting.hidden, traffic.hidden, lists.hidden] = [reporting, !reporting, !status.apps];
      patch(greeting, welcome(status));
      patch(apps, appTable(status));
    },
    refreshers: [async () => {
      const view = await get("overview");
      chart.show(view.chart);
      resources.show(view.resources);
      patch(events, eventList(view.events));
    }],
  };
}
