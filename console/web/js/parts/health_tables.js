// Tables of breakers, providers and instances.

/** @import { Breaker, List, Process, Provider, States } from "../types.js" */
import { h } from "../dom.js";
import { counted, latency } from "../format.js";
import { appLink, methodLink } from "../links.js";
import { badge, nameLink, table, tagList } from "./widgets.js";

const tones = new Map([
  ["closed", "good"], ["open", "severe"], ["half-open", "notable"], ["forced-open", "degraded"],
  ["healthy", "good"], ["returning", "notable"], ["ejected", "severe"], ["silent", "severe"], ["down", "severe"],
]);
const toneOf = (/** @type {string} */ state) => tones.get(state) ?? "neutral";

/** @param {States} states */
export const stateBadges = (states) =>
  Object.entries(states).map(([state, n]) => badge(toneOf(state), `${state.replace("forced-open", "forced open")}${n > 1 ? ` × ${n}` : ""}`));

/** @param {List<Breaker>} breakers */
export const breakerTable = (breakers) =>
  table(["Resource", "Application", "State"], (breakers ?? []).map((b) => [
    nameLink(b.rule ? appLink(b.app, "rules") : methodLink(b.resource), b.resource), h("span", "quiet", b.app), stateBadges(b.states),
  ]), "No breaker applies.");

/** @param {List<Provider>} providers */
export const providerTable = (providers) =>
  table(["Application", "Address", "Health", "Services", "Tags", ">Latency"], (providers ?? []).map((p) => [
    nameLink(appLink(p.app), p.app),
    h("code", "nowrap", p.addr),
    [badge(toneOf(p.health), p.health), h("span", "quiet", p.consumers ? `for ${p.agreeing} of ${counted(p.consumers, "consumer")}` : "no consumer reports on it"),
      p.reason && h("p", "quiet", p.reason)],
    p.services?.join(", "),
    tagList({ ...(p.zone && { zone: p.zone }), ...p.tags }),
    latency(p.latency || null),
  ]), "No provider is in the registry.");

/** @param {Process} process */
function processState({ silence, document: { applied, rejected, reason } }) {
  if (silence) return [badge("notable", "no report"), h("span", "quiet", silence)];
  const running = applied ? `version ${applied}` : "its own rules";
  if (rejected) return [badge("severe", `rejected version ${rejected}`), h("span", "quiet", `still runs ${running}: ${reason}`)];
  return [badge("good", "reporting"), h("span", "quiet", `runs ${running}`)];
}

/** @param {List<Process>} processes */
export const processTable = (processes) =>
  table(["Instance", "Tags", "State"], (processes ?? []).map((p) => [h("span", { class: "name", title: p.addr }, p.name), tagList(p.tags), processState(p)]),
    "No instance reports. A process does once it calls live.Start.");
