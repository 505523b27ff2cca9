// Forces and lifts a method's downgrade, each in one step.

/** @import { States } from "../types.js" */
import { button } from "../parts/widgets.js";
import { act } from "./editor.js";

/** @param {string} name @param {string} [look] */
export const liftButton = (name, look) => button("Lift downgrade", () => act(`Lift the downgrade of ${name}`, { app: "", op: "lift", name }), look);

/**
 * @param {string} name
 * @param {States[]} states of the method's breakers
 * @param {string} [look]
 * @param {string} [app] the one consumer to downgrade, if not all
 */
export function downgradeButton(name, states, look, app = "") {
  if (states.some((s) => s["forced-open"])) return liftButton(name, look);
  return button(app ? `Force downgrade in ${app}` : "Force downgrade", () => act(`Force the downgrade of ${name}`, { app, op: "force", name }), look);
}
