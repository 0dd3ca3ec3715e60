// The search, and the exact filters beside it.

import { address, changed } from "./address.js";
import { make, patch } from "./dom.js";

const [toolbar, filters, search] = ["#toolbar", "#filters", "#search"].map((name) => document.querySelector(name));

/** A list if its values are known, and else a box to type in. @param {string} name @param {string[] | undefined} values @param {string} chosen */
function filter(name, values, chosen) {
  const title = name[0].toUpperCase() + name.slice(1);
  const option = (value) => make("option", { value, "data-key": value }, value || "Any");
  const all = values && [...new Set(["", ...values, chosen])];
  const control = all
    ? make("select", { name }, ...all.map(option))
    : make("input", { name, placeholder: "Exact name" });
  return make("label", { "data-key": name }, title, control);
}

/** @param {{filters?: string[], hasSearch?: boolean}} page @param {Record<string, string[]>} choices */
export function drawToolbar({ filters: names = [], hasSearch = false }, choices = {}) {
  const { query } = address();
  const shown = [...(choices.cluster?.length || (names.length && query.get("cluster")) ? ["cluster"] : []), ...names];
  patch(
    filters,
    shown.map((name) => filter(name, choices[name], query.get(name) ?? "")),
  );
  [toolbar.hidden, search.hidden] = [!shown.length && !hasSearch, !hasSearch];
  for (const control of toolbar.querySelectorAll("input, select")) {
    const value = query.get(control.name) ?? "";
    if (control.value !== value) control.value = value;
  }
}

/** @param {() => void} refresh */
export function followToolbar(refresh) {
  // A choice is a step that Back undoes, but each typed letter is not.
  toolbar.addEventListener("change", ({ target }) => {
    if (target instanceof HTMLSelectElement) location.assign(changed({ [target.name]: target.value }));
  });
  toolbar.addEventListener("input", ({ target }) => {
    if (target instanceof HTMLSelectElement) return;
    history.replaceState(history.state, "", changed({ [target.name]: target.value }));
    refresh();
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target instanceof HTMLInputElement || search.hidden) return;
    event.preventDefault();
    search.focus();
  });
}
