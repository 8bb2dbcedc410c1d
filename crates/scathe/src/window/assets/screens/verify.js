// Helps to find the plan's hash, without which evidence cannot be verified.

import { button, changed, h } from "../dom.js";
import { evidenceAt } from "../folder.js";

const WORDS = {
  noted: "This is the hash that the window noted when it froze the plan.",
  missing: "This window did not make that folder. Paste the hash that its run printed.",
  own:
    "This hash was read from the folder itself. It can show that the folder agrees with itself, " +
    "but not that nobody replaced all of it.",
};

/** @param {import("../form.js").Form} form */
export function anchorHelp(form) {
  const words = h("p", { class: "hint" });
  const takeOwn = button("Use the folder's own hash", () => {
    form.set("plan_sha256", (borrowed = evidence()?.plan_sha256 ?? ""));
    form.focus("plan_sha256");
    changed(document.activeElement ?? words);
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
    const isStale = hash() === noted ? noted !== found?.anchor : hash() === borrowed && borrowed !== found?.plan_sha256;
    if (isStale) form.set("plan_sha256");
    const isTyping = document.activeElement?.closest("[data-flags='--plan-sha256']");
    if (!hash() && found?.anchor && !isTyping) form.set("plan_sha256", (noted = found.anchor));
    takeOwn.hidden = !found || Boolean(hash() || found.anchor);
    words.className = hash() === borrowed ? "caution" : "hint";
    words.textContent = hash() === borrowed ? WORDS.own : hash() === noted ? WORDS.noted : "";
    if (!takeOwn.hidden) words.textContent = WORDS.missing;
  }

  return {
    element: h("div", { class: "stack" }, words, h("p", { class: "row" }, takeOwn)),
    update,
    objection: () => (evidence() && !hash() ? "Fill in `--plan-sha256`." : undefined),
  };
}
