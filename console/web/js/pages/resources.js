// Every resource in the fleet.

/** @import { Page } from "../types.js" */
import { get } from "../api.js";
import { h, patch } from "../dom.js";
import { counted } from "../format.js";
import { pageLink, remember } from "../links.js";
import { resourceTable } from "../parts/resource_table.js";
import { button, heading } from "../parts/widgets.js";
import { refreshNow } from "../pulse.js";

const firstRows = 50;
const maxRows = 2000;

/** @param {URLSearchParams} query @returns {Page} */
export function resourcesPage(query) {
  const app = query.get("app") ?? "";
  const search = h("input", { type: "search", placeholder: "Filter by name, application or kind", "aria-label": "Filter", value: query.get("q") ?? "" });
  const sort = h("select", { "aria-label": "Order" }, h("option", { value: "" }, "The worst first"), h("option", { value: "name", selected: query.has("sort") }, "By name"));
  const resources = resourceTable();
  const [summary, more] = [h("span"), h("div", "more")];
  let limit = firstRows;
  const filter = () => ({ app, q: search.value, sort: sort.value });
  search.oninput = sort.oninput = () => {
    remember(pageLink("resources", filter()));
    refreshNow();
  };
  const showMore = () => {
    limit = Math.min(maxRows, limit * 4);
    refreshNow();
  };
  return {
    title: "Resources",
    element: h("div", "stack", heading(app ? `Resources of ${app}` : "Resources", summary, search, sort), h("section", "card", resources.element), more),
    refreshers: [async () => {
      const { resources: rows, total } = await get("resources", { ...filter(), limit: String(limit) });
      summary.textContent = `${counted(total, "resource")} with calls in the last five minutes`;
      resources.show(rows, search.value ? "No resource fits this filter." : undefined);
      patch(more, total > limit && [h("span", "quiet", `Showing ${limit} of ${total}`), limit < maxRows && button("Show more", showMore)]);
    }],
  };
}
