// The navigation, with each application's health.

/** @import { Status } from "../types.js" */
import { h, patch } from "../dom.js";
import { appLink, pageLink } from "../links.js";

const sections = [["", "Overview"], ["resources", "Resources"], ["methods", "Methods"], ["providers", "Providers"], ["events", "Events"]];

export function createSidebar() {
  const nav = h("nav");
  const registry = h("p", "registry");
  const brand = h("a", { class: "brand", href: pageLink("") }, h("img", { src: "icon.svg", alt: "", width: 24, height: 24 }), "Seawall");
  return {
    element: h("aside", "sidebar", brand, nav, h("footer", {}, registry, themePicker())),
    /** @param {Status} status @param {URL} address */
    show(status, address) {
      const page = address.pathname.slice(1);
      const count = status.total > 0 && h("span", `count ${status.problems?.some((p) => p.severe) ? "severe" : "notable"}`, String(status.total));
      registry.textContent = registry.title = status.registry;
      patch(nav,
        sections.map(([name, title]) =>
          h("a", { href: pageLink(name), "aria-current": [page, `${page}s`].includes(name) && "page" }, h("span", "label", title), name === "" && count)),
        status.apps && h("h2", {}, "Applications"),
        status.apps?.map((app) => {
          const { tone, text } = healthOf(status, app.name);
          const current = page === "app" && address.searchParams.get("app") === app.name;
          return h("a", { href: appLink(app.name), title: `${app.name}: ${text}`, "aria-current": current && "page" }, h("span", `dot ${tone}`), h("span", "label", app.name));
        }));
    },
  };
}

/** @param {Status} status @param {string} name */
export function healthOf(status, name) {
  const app = status.apps?.find((a) => a.name === name);
  const health = Object.hasOwn(status.health, name) && status.health[name];
  if (health === "severe") return { tone: "severe", text: "Trouble" };
  if (health) return { tone: "notable", text: "Watch" };
  if (app?.processes) return { tone: "good", text: "Healthy" };
  return { tone: "neutral", text: app?.providers ? "No reports" : "Not running" };
}

function themePicker() {
  const picker = h("select", { "aria-label": "Theme" }, ["system", "light", "dark"].map((value) => h("option", { value }, `Theme: ${value}`)));
  picker.value = document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "system";
  picker.onchange = () => localStorage.setItem("theme", (document.documentElement.dataset.theme = picker.value));
  return picker;
}
