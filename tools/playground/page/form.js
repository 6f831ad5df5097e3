// A view's fields, and the mistake in one of them.

/** @param {Field} field */
function controlFor(field) {
  const shared = { id: "field-" + field.key, name: field.key };
  if (field.choices) return make("select", shared, ...field.choices.map((choice) => make("option", {}, choice)));
  const typed = {
    ...shared,
    placeholder: field.placeholder,
    spellcheck: "false",
    autocapitalize: "off",
    autocorrect: "off",
  };
  return field.lines
    ? make("textarea", { ...typed, rows: String(field.lines), style: `--lines: ${field.lines}` })
    : make("input", { ...typed, list: field.list });
}

/** Builds the form anew only for another view, so that the focus stays. @param {State} state */
function showForm(state) {
  const form = byId("form");
  const { fields } = VIEWS[state.view];
  if (form.dataset.view !== state.view) {
    form.dataset.view = state.view;
    form.replaceChildren(
      ...fields.map((field) => {
        const label = make("label", { for: "field-" + field.key }, field.label, make("small", {}, field.hint ?? ""));
        return make("div", { style: `grid-column: span ${field.width ?? 6}` }, label, controlFor(field));
      }),
    );
  }
  for (const { key } of fields) inputById("field-" + key).value = state[key] ?? "";
  inputById("title").value = state.title ?? "";
}

/**
 * The part of a line around a slip, with the character at `column` marked.
 * @param {string} text
 * @param {number} column
 */
function excerpt(text, column) {
  const reach = 36;
  const letters = [...text.slice(0, 2 * (column + reach))];
  const before = letters.slice(Math.max(column - 1 - reach, 0), column - 1).join("");
  const [marked = "", ...after] = letters
    .slice(column - 1, column + reach)
    .join("")
    .split("\n")[0];
  return make("code", {}, before.slice(before.lastIndexOf("\n") + 1), make("mark", {}, marked || " "), after.join(""));
}

/** Shows it under its field's row of the form. @param {Mistake | undefined} mistake @param {State} state */
function showMistake(mistake, state) {
  document.getElementById("mistake")?.remove();
  const { fields } = VIEWS[state.view];
  for (const { key } of fields) {
    flag(byId("field-" + key), "aria-invalid", key === mistake?.field);
    byId("field-" + key).removeAttribute("aria-describedby");
  }
  if (!mistake) return;
  const box = make("div", { id: "mistake" }, mistake.sentence);
  if (mistake.column > 0) box.append(excerpt(state[mistake.field] ?? "", mistake.column));

  let last = fields.findIndex(({ key }) => key === mistake.field);
  if (last < 0) return byId("form").append(box);
  byId("field-" + mistake.field).setAttribute("aria-describedby", "mistake");
  const sixths = () => fields.slice(0, last + 1).reduce((sum, field) => sum + (field.width ?? 6), 0);
  while (sixths() % 6 !== 0) ++last;
  byId("form").children[last].after(box);
}
