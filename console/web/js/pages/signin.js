// What a browser sees until it has the token.

import { h } from "../dom.js";
import { refreshNow } from "../pulse.js";

export function signIn() {
  const input = h("input", { type: "password", "aria-label": "Token", placeholder: "Token", required: true, pattern: "\\s*[!-~]+\\s*", autocomplete: "current-password" });
  const refused = h("p", { class: "toned severe", hidden: true }, "That is not this console's token.");
  const form = h("form", { class: "card signin", hidden: true },
    h("img", { src: "icon.svg", alt: "", width: 40, height: 40 }),
    h("h1", {}, "Sign in to Seawall"),
    h("p", "quiet", "Open the link that the console printed when it started, or paste its token here."),
    input, refused,
    h("button", { type: "submit", class: "button primary" }, "Sign in"));
  form.onsubmit = (event) => {
    event.preventDefault();
    localStorage.setItem("token", input.value.trim());
    refreshNow();
    setTimeout(() => (refused.hidden = Boolean(form.hidden)), 1000);
  };
  return form;
}
