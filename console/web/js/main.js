// Signs in, and shows the page that the address names.

/** @import { Page, Status } from "./types.js" */
import { ApiError, get, messageOf } from "./api.js";
import { h } from "./dom.js";
import { appPage } from "./pages/app.js";
import { eventsPage } from "./pages/events.js";
import { methodPage } from "./pages/method.js";
import { methodsPage } from "./pages/methods.js";
import { overviewPage } from "./pages/overview.js";
import { providersPage } from "./pages/providers.js";
import { resourcePage } from "./pages/resource.js";
import { resourcesPage } from "./pages/resources.js";
import { signIn } from "./pages/signin.js";
import { createSidebar } from "./parts/sidebar.js";
import { pulse, refreshNow } from "./pulse.js";

/** @type {Map<string, (query: URLSearchParams) => Page>} */
const pages = new Map([
  ["resources", resourcesPage], ["resource", resourcePage], ["methods", methodsPage], ["method", methodPage],
  ["providers", providersPage], ["events", eventsPage], ["app", appPage],
]);

const sidebar = createSidebar();
const banner = h("div", { class: "banner", role: "alert", hidden: true });
const main = h("main");
const shell = h("div", "shell", sidebar.element, h("div", "content", banner, main));
const gate = signIn();
document.body.append(shell, gate);

let visit = new AbortController();
/** @type {Status | undefined} */
let status;

function navigate() {
  const token = location.hash.startsWith("#token=") && new URLSearchParams(location.hash.slice(1)).get("token");
  if (token) {
    localStorage.setItem("token", token);
    history.replaceState(null, "", "#/");
  }
  const address = new URL(location.hash.replace(/^#\/*/, "/"), location.origin);
  const page = (pages.get(address.pathname.slice(1)) ?? overviewPage)(address.searchParams);
  const showStatus = () => {
    if (!status) return;
    document.title = `${status.total ? `(${status.total}) ` : ""}${page.title} · Seawall`;
    sidebar.show(status, address);
    page.showStatus?.(status);
  };
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  main.replaceChildren(page.element);
  window.scrollTo(0, 0);
  showStatus();

  const refreshStatus = async () => {
    status = await get("status");
    if (!signal.aborted) showStatus();
  };
  /** @type {unknown[]} */
  const errors = [];
  [refreshStatus, ...page.refreshers].forEach((refresh, i) => {
    pulse(refresh, (error) => {
      errors[i] = error;
      showErrors(errors);
    }, signal);
  });
}

/** @param {unknown[]} errors the first is that of the status, without which nothing on the screen is current */
function showErrors(errors) {
  const error = errors.find(Boolean);
  shell.hidden = errors[0] instanceof ApiError && errors[0].status === 401;
  gate.hidden = !shell.hidden;
  main.classList.toggle("stale", Boolean(errors[0]));
  banner.hidden = !error;
  banner.textContent = errors[0] ? `${messageOf(error)} What is shown is out of date; trying again.` : error ? messageOf(error) : "";
}

window.addEventListener("hashchange", navigate);
document.addEventListener("visibilitychange", refreshNow);
navigate();
