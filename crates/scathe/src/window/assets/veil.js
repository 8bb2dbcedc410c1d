// Shows dots in place of a value that holds a secret. The command beside the form shows the rest of it.

/** These are secret from their name on, so they stay hidden while they are typed. */
const NAMED_VALUES = ["header", "form"];
const NAME_SO_FAR = /^[a-z_-]*$/i;

/** @param {import("./form.js").Form} form */
export function veil(form) {
  const secrets = form.definition.arguments.filter(({ secret }) => secret);
  /** What scathe shows of each value with a secret. @type {Record<string, string>} */
  let masks = {};

  function draw() {
    for (const { id } of secrets) {
      for (const input of form.inputs(id)) {
        const { value } = input;
        const isMasked = Object.hasOwn(masks, value) && masks[value] !== value;
        const isOpen =
          input === document.activeElement && (!NAMED_VALUES.includes(id) || NAME_SO_FAR.test(value));
        const type = isMasked && !isOpen ? "password" : "text";
        if (input.type !== type) input.type = type;
      }
    }
  }

  return {
    draw,
    /** @param {Record<string, string>} masked scathe's answer for the form as it is now */
    learn(masked) {
      masks = masked;
      draw();
    },
  };
}
