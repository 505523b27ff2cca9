// The dialog through which every change goes: it has the server check the change as it is typed, shows what would
// differ and what that would break, and then writes it.

/** @import { Content } from "../dom.js" */
/** @import { ChangeRequest, Outcome } from "../types.js" */
import { messageOf, send } from "../api.js";
import { h, patch } from "../dom.js";
import { changeList } from "../parts/changes.js";
import { button } from "../parts/widgets.js";
import { refreshNow } from "../pulse.js";
import { textField } from "./fields.js";

const typingPause = 200;

/** @param {string} tone @param {string} text */
function toast(tone, text) {
  document.querySelector(".toast")?.remove();
  const element = h("div", { class: `toast ${tone}`, role: "status" }, h("span", "dot"), text);
  element.onclick = () => element.remove();
  document.body.append(element);
  setTimeout(() => element.remove(), tone === "good" ? 3000 : 15_000);
}

/** @param {Outcome} outcome */
function announce(outcome) {
  toast("good", outcome.written ? "Saved. Processes follow within a second." : "That is already so.");
  refreshNow();
}

/** Makes a change in one step, unless the server has a warning about it. @param {string} title @param {ChangeRequest} request */
export async function act(title, request) {
  try {
    const outcome = await send(request);
    if (outcome.held) review(title, "Apply", request);
    else announce(outcome);
  } catch (error) {
    toast("severe", messageOf(error));
  }
}

/** Shows a change before making it. @param {string} title @param {string} verb @param {ChangeRequest} request */
export function review(title, verb, request) {
  openEditor({ title, verb, request: () => request });
}

/**
 * @param {object} editor
 * @param {string} editor.title
 * @param {string} editor.verb
 * @param {Content} [editor.fields]
 * @param {() => ChangeRequest} editor.request
 * @param {boolean} [editor.blank] the form is yet to be filled in, so its mistakes are no news
 * @param {() => void} [editor.saved]
 */
export function openEditor({ title, verb, fields, request, blank, saved }) {
  const note = textField({ key: "note", label: "Why (optional)", example: "For the history", narrow: true });
  const author = textField({ key: "author", label: "Your name", narrow: true }, localStorage.getItem("author") ?? "");
  const verdict = h("div", { class: "preview", "aria-live": "polite" }, h("p", "quiet", blank ? "The change is checked as you type." : "Checking…"));
  const submit = h("button", { type: "submit", class: "button primary", disabled: true }, verb);
  const body = h("div", "fields", fields);
  const form = h("form", {},
    h("header", {}, h("h2", {}, title), h("span", "quiet", request().app)),
    fields && body,
    h("footer", {}, verdict, h("div", "fields", note.element, author.element), h("div", "actions", button("Cancel", () => dialog.close(), "plain"), submit)));
  const dialog = h("dialog", { class: fields ? "drawer" : "modal", "aria-label": title }, form);
  let turn = 0;
  let timer = 0;
  let warned = false;

  /** @param {Outcome | undefined} outcome @param {string} [mistake] */
  function show(outcome, mistake) {
    warned = Boolean(outcome?.warnings?.length);
    submit.disabled = !outcome;
    submit.textContent = warned ? `${verb} anyway` : verb;
    submit.classList.toggle("danger", warned);
    for (const field of body.querySelectorAll(".field")) {
      field.classList.toggle("wrong", Boolean(mistake?.startsWith(`${field.getAttribute("data-key")?.replace(".", ": ")}:`)));
    }
    patch(verdict, mistake && h("p", "notice severe", mistake), outcome?.warnings?.map((text) => h("p", "notice notable", text)),
      outcome && (outcome.changes?.length ? changeList(outcome.changes) : h("p", "quiet", "Nothing would change.")));
  }

  async function check() {
    const mine = ++turn;
    try {
      const outcome = await send({ ...request(), dryRun: true });
      if (mine === turn) show(outcome);
    } catch (error) {
      if (mine === turn) show(undefined, messageOf(error));
    }
  }

  body.oninput = () => {
    // A warning that was read is accepted only for the change that it was about.
    turn++;
    submit.disabled = true;
    clearTimeout(timer);
    timer = setTimeout(check, typingPause);
  };
  form.onsubmit = async (event) => {
    event.preventDefault();
    submit.disabled = true;
    localStorage.setItem("author", String(author.read() ?? ""));
    try {
      const outcome = await send({ ...request(), note: String(note.read() ?? ""), accept: warned });
      if (outcome.held) return show(outcome);
      dialog.close();
      announce(outcome);
      saved?.();
    } catch (error) {
      show(undefined, messageOf(error));
      submit.disabled = false; // the registry may answer next time
    }
  };
  dialog.onclose = () => dialog.remove();
  document.body.append(dialog);
  dialog.showModal();
  if (!blank) check();
}
