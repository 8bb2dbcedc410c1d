// Choices that remove or replace files hold for one run, and for the subject that they were made for.

/** @param {import("./form.js").Form} form */
export function consent(form) {
  const choices = form.definition.arguments.filter(({ destructive }) => destructive);
  /** What they were made for, once a link or a run has settled that. @type {{subject?: string} | undefined} */
  let tied;

  /** @param {typeof choices} some */
  function clear(some) {
    for (const { id } of some) form.set(id);
  }

  function withdraw() {
    clear(choices);
    tied = undefined;
  }

  function tie() {
    const isAnyMade = choices.some(({ id }) => form.values(id).length);
    tied = isAnyMade ? { subject: form.subject() } : undefined;
  }

  return {
    withdraw,
    tie,
    /** Call it when the form may have changed. */
    review() {
      if (tied && tied.subject !== form.subject()) withdraw();
    },
    /** Call it as a run starts. */
    spend() {
      // A cleanup that only lists keeps its folder. Otherwise the real one would clean another than was listed.
      const onlyLists = form.definition.name === "cleanup" && !form.values("yes").length;
      clear(onlyLists ? choices.filter(({ kind }) => kind === "switch") : choices);
      tie();
    },
    /** A command's line without these choices. @param {string} line */
    without: (line) =>
      choices.reduce((rest, { flag, kind }) => {
        const value = kind === "switch" ? "" : String.raw`[ =]('[^']*'|\S+)`;
        return rest.replace(new RegExp(` --${flag}${value}(?= |$)`), "");
      }, line),
  };
}
