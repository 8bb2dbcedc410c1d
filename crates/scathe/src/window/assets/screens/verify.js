// Helps to find the plan's hash, without which evidence cannot be verified.

import { button, changed, h } from "../dom.js";
import { evidenceAt } from "../folder.js";

const WORDS = {
  noted: "The window noted this hash when it froze the plan.",
  missing: "This window did not make that folder. Paste the hash that its run printed.",
  own:
    "This hash was read from the folder itself. It can show that the folder agrees with itself, " +
    "but not that nobody replaced all of it.",
};

/**
 * @param {import("../form.js").Form} form
 * @param {HTMLElement} fields which hold the hash's
 */
export function anchorHelp(form, fields) {
  const words = h("p", { class: "hint" });
  const field = fields.querySelector("[data-flags='--plan-sha256']");
  const takeOwn = button("Use the folder's own hash", () => {
    borrowed = evidence()?.plan_sha256 ?? "";
    form.set("plan_sha256", borrowed);
    form.focus("plan_sha256");
    changed(fields);
  });
  const evidence = () => evidenceAt(form.values("path")[0]);
  const hash = () => form.values("plan_sha256")[0];
  /** The hash that was last filled in from the window's notes, and the one from the folder. */
  let noted = "";
  let borrowed = "";
  form.keep("hashes", { values: () => [noted, borrowed], set: (kept) => ([noted, borrowed] = kept) });

  /** A hash that was filled in for one folder does not stay for another. */
  function update() {
    const found = evidence();
    const isStale =
      hash() === noted ? noted !== found?.anchor : hash() === borrowed && borrowed !== found?.plan_sha256;
    if (isStale) form.set("plan_sha256");
    if (!hash() && found?.anchor && !field?.contains(document.activeElement)) {
      noted = found.anchor;
      form.set("plan_sha256", noted);
    }
    takeOwn.hidden = !found || Boolean(hash() || found.anchor);
    words.className = hash() === borrowed ? "caution" : "hint";
    words.textContent = hash() === borrowed ? WORDS.own : hash() === noted ? WORDS.noted : "";
    if (!takeOwn.hidden) words.textContent = WORDS.missing;
  }

  field?.classList.add("whole");
  field?.append(h("div", { class: "anchor" }, words, takeOwn));
  return {
    update,
    objection: () => (evidence() && !hash() ? "Fill in `--plan-sha256`." : undefined),
  };
}
