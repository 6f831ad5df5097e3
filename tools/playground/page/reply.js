// The engine's reply on the page: its facts, steps, program and picture.

/** @param {string} program */
function highlighted(program) {
  // With two groups, `split` gives plain text, a comment and a keyword in turn.
  const pieces = program.split(/(\/\/.*)|(#include|\b(?:auto|using|namespace|int|static|char|alignas|decltype)\b)/);
  return pieces.flatMap((piece, i) =>
    !piece ? [] : i % 3 === 0 ? piece : make("span", { class: i % 3 === 1 ? "comment" : "keyword" }, piece),
  );
}

/** Keeps the buttons that are there, and so the focus. @param {Reply} reply */
function showCaptions({ figures, figure }) {
  const captions = byId("captions");
  if (captions.children.length !== figures.length)
    captions.replaceChildren(...figures.map((_, i) => make("button", { type: "button", value: String(i) })));
  [...captions.children].forEach((button, i) => {
    button.textContent = figures[i];
    button.setAttribute("aria-pressed", String(i === figure));
  });
}

/**
 * @param {Reply} reply
 * @param {Viewer} viewer
 * @param {string} pin
 */
function showReply(reply, viewer, pin) {
  byId("result").hidden = reply.facts.length === 0;
  byId("facts").replaceChildren(
    ...reply.facts.flatMap(({ label, value }) => [make("dt", {}, label), make("dd", {}, value)]),
  );
  byId("working").hidden = reply.steps.length === 0;
  byId("steps").textContent = reply.steps.join("\n");
  byId("source").hidden = !reply.program;
  byId("program").replaceChildren(...highlighted(reply.program));

  byId("figure").hidden = reply.figures.length === 0;
  byId("undrawn").hidden = !reply.undrawn;
  byId("undrawn").textContent = `Not drawn: ${reply.undrawn}.`;
  showCaptions(reply);
  viewer.show(reply.drawing, pin);
}
