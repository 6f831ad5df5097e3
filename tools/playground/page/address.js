// The page's state as its address from `#` on. People keep these, so docs/playground.md fixes the form.

/** @param {string} view */
function keysOf(view) {
  return [...VIEWS[view].fields.map((field) => field.key), "title", "figure", "pin"];
}

/** @param {string} view @returns {State} */
function firstExample(view) {
  return { view, ...Object.values(VIEWS[view].examples)[0] };
}

/** Leaves what layouts are written with readable. @param {string} text */
function escaped(text) {
  return encodeURIComponent(text.toWellFormed()).replace(/%(2C|3A|40)/g, decodeURIComponent);
}

/** @param {State} state */
function addressOf(state) {
  const keys = keysOf(state.view).filter((key) => state[key]);
  if (state.view === "calculator" && keys.join() === "expression") return "#" + escaped(state.expression);
  // An empty form names one field, since a view alone stands for its first example.
  const written = keys.length > 0 ? keys : keysOf(state.view).slice(0, 1);
  return `#?view=${state.view}` + written.map((key) => `&${key}=${escaped(state[key] ?? "")}`).join("");
}

/**
 * @param {string} hash
 * @returns {{state: State, complaint: string}} The complaint is empty if the whole address was understood.
 */
function readAddress(hash) {
  const text = hash.slice(1);
  // URLSearchParams also decodes a stray `%` or broken UTF-8, where decodeURIComponent throws.
  const query = text.startsWith("?") ? text : text && "expression=" + text.replace(/[+&]/g, encodeURIComponent);
  const { view = "calculator", ...given } = Object.fromEntries(new URLSearchParams(query));
  if (!Object.hasOwn(VIEWS, view)) {
    const known = Object.keys(VIEWS).join(", ");
    return {
      state: firstExample("calculator"),
      complaint: `The link asks for the view "${view.slice(0, 40)}". The views are ${known}.`,
    };
  }
  const keys = Object.keys(given);
  const strange = keys.filter((key) => !keysOf(view).includes(key));
  const understood = Object.entries(given).filter(([key]) => keysOf(view).includes(key));
  return {
    state: keys.length === 0 ? firstExample(view) : { view, ...Object.fromEntries(understood) },
    complaint:
      strange.length === 0
        ? ""
        : `This view has no field "${strange[0].slice(0, 40)}", which the link gives. It has ${keysOf(view).join(", ")}.`,
  };
}
