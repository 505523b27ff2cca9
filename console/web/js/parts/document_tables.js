// A document's rules, replies and overrides, with the buttons that change them.

/** @import { Fields, Item, Override, RulesDocument, Value } from "../types.js" */
import { h } from "../dom.js";
import { amount, moment } from "../format.js";
import { act, review } from "../forms/editor.js";
import { editOverride } from "../forms/override.js";
import { editReply } from "../forms/reply.js";
import { editRule } from "../forms/rule.js";
import { methodLink } from "../links.js";
import { button, nameLink, table } from "./widgets.js";

/** @param {Value | undefined} value @returns {string} */
function spelled(value) {
  if (Array.isArray(value)) return value.join(", ");
  return typeof value === "object" ? Object.entries(value).map(([key, inner]) => `${key}: ${spelled(inner)}`).join(", ") : String(value);
}

/** @param {Fields} fields */
const pairs = (fields) => Object.entries(fields).map(([key, value]) => h("span", "pair", h("span", "quiet", `${key} `), spelled(value), " "));

/** @param {string} app @param {"rule" | "reply" | "override"} op @param {Item<Fields>} item @param {() => void} edit */
const rowButtons = (app, op, { name, value }, edit) => h("span", "actions",
  button("Edit", edit, "small"),
  button("Remove", () => review(`Remove this ${op}`, "Remove", { app, op, name, was: value }), "small plain"));

/** @param {string} app @param {"rule" | "reply" | "override"} op @param {Item<Fields>} item */
function modeSwitch(app, op, { name, value }) {
  const modes = [["enforce", "On"], ...(op === "rule" ? [["observe", "Observe"]] : []), ["off", "Off"]];
  const current = value.mode ?? "enforce";
  return h("span", { class: "segments", role: "group", "aria-label": "Mode" }, modes.map(([mode, label]) =>
    h("button", {
      type: "button",
      "aria-pressed": String(mode === current),
      onclick: () => act(`Change this ${op}'s mode`, { app, op, name, was: value, value: { ...value, mode } }),
    }, label)));
}

/** @param {string} app @param {RulesDocument} doc @param {string} whenEmpty */
export function ruleTable(app, doc, whenEmpty) {
  const refusals = new Map(Object.entries(doc.refusals));
  return table(["Resource", "Rule", ">Refused/s", "Mode", ">"], (doc.rules ?? []).map((rule) => {
    const { resource, mode, ...rest } = rule.value;
    const rates = refusals.get(rule.name);
    const refused = rates?.wouldRefuse ? `would ${amount(rates.wouldRefuse)}` : amount(rates?.refused ?? 0);
    return [
      h("span", mode === "off" ? "name quiet" : "name", String(resource)), pairs(rest), h("span", rates ? "toned refused" : "zero", refused),
      modeSwitch(app, "rule", rule), rowButtons(app, "rule", rule, () => editRule(app, doc, rule)),
    ];
  }), whenEmpty);
}

/** @param {string} app @param {RulesDocument} doc */
export const replyTable = (app, doc) =>
  table(["Name", "Answer", "Mode", ">"], (doc.replies ?? []).map((reply) => {
    const { mode, ...answer } = reply.value;
    return [
      h("span", mode === "off" ? "name quiet" : "name", reply.name), pairs(answer),
      modeSwitch(app, "reply", reply), rowButtons(app, "reply", reply, () => editReply(app, reply)),
    ];
  }), "None. A refused HTTP request gets the default answer.");

/** @param {{ app: string, override: Item<Override> }[]} overrides */
export const overrideTable = (overrides) =>
  table(["Method", "Policy", "For", "Ends", "Mode", ">"], overrides.map(({ app, override }) => [
    override.name.endsWith("/*") ? h("span", "name", override.name) : nameLink(methodLink(override.name), override.name),
    h("code", {}, override.value.policy),
    h("span", "quiet", app || "every consumer"),
    h("span", "quiet", override.value.until ? moment(override.value.until) : "never"),
    modeSwitch(app, "override", override), rowButtons(app, "override", override, () => editOverride(app, override)),
  ]), "None. Consumers follow the policy in their code.");

/** @param {string} app @param {RulesDocument} doc */
export const overridesOf = (app, doc) => (doc.overrides ?? []).map((override) => ({ app, override }));
