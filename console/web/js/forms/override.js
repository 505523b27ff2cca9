// The form of an override: an operator's policy for an RPC method.

/** @import { Item, Override } from "../types.js" */
import { get } from "../api.js";
import { h } from "../dom.js";
import { moment } from "../format.js";
import { table } from "../parts/widgets.js";
import { openEditor } from "./editor.js";
import { areaField, choiceField, textField } from "./fields.js";

const reminders = [
  ["timeout=200ms", "For each attempt"],
  ["failover=1", "Attempts after the first"],
  ["max-concurrent=50", "Calls at once, on each instance"],
  ["breaker=open", "Refuse every call, so that the fallback answers"],
  ["injection='return nil'", "The fallback, in Lua"],
  ["stale=10m", "On failure, answer with the last good reply"],
  ["cache=5s", "Keep good replies"],
];

/**
 * @param {string} app "" for every consumer
 * @param {Item<Override>} [override] none for a new one
 * @param {{ method: string, policy?: string }} [start] what a new one begins with
 */
export function editOverride(app, override, start) {
  const was = override?.value;
  const suggest = get("methods").then((methods) => methods?.map((m) => m.name) ?? []);
  const method = textField({ key: "method", label: "Method", example: "shop.Users/Get", hint: "Or shop.Users/* for a whole service.", fixed: Boolean(was), suggest },
    override?.name ?? start?.method);
  const policy = areaField({ key: "policy", label: "Policy", example: "timeout=200ms failover=1" }, was?.policy ?? start?.policy);
  const kept = was?.until ? [["keep", `At ${moment(was.until)}, as now`]] : [];
  const lifetime = choiceField({
    key: "for", label: "Ends", options: [...kept, ["", "Never"], ["10m", "In 10 minutes"], ["30m", "In 30 minutes"], ["2h", "In 2 hours"], ["24h", "In a day"]],
  });
  const ending = () => (lifetime.read() === "keep" ? { until: was?.until } : { for: lifetime.read() });
  openEditor({
    title: `${was ? "Edit" : "New"} override${app ? "" : " for every consumer"}`,
    verb: "Save",
    blank: !was && !start?.policy,
    fields: [method.element, policy.element, lifetime.element,
      h("div", "field", table(["Common keys", ""], reminders.map(([example, meaning]) => [h("code", {}, example), h("span", "quiet", meaning)]), ""))],
    request: () => ({ app, op: "override", name: String(method.read() ?? ""), was, value: { policy: policy.read() ?? "", mode: was?.mode, ...ending() } }),
  });
}
