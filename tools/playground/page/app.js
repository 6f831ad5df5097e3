// Ties the address, the form, the engine and the reply together.

const engine = new Engine();
const viewer = new Viewer((pin) => {
  const field = VIEWS[state.view].pinned;
  change(field && pin ? { pin, [field]: pin } : { pin });
  showForm(state);
});
/** What each view last showed, so that nothing typed is lost by looking at another. */
const visited = Object.fromEntries(Object.keys(VIEWS).map((view) => [view, firstExample(view)]));
let state = visited.calculator;
/** The state that the answer on the page belongs to. */
let answered = state;
let addressTimer = 0;

/** Browsers limit how often a page may change its address, so typing does it after a pause. */
function writeAddress() {
  if (addressTimer === 0) return;
  clearTimeout(addressTimer);
  addressTimer = 0;
  history.replaceState(null, "", addressOf(state));
}

function markLinks() {
  visited[state.view] = state;
  Object.keys(VIEWS).forEach((view, i) => {
    byId("views").children[i].setAttribute("href", addressOf(visited[view]));
    flag(byId("views").children[i], "aria-current", view === state.view);
  });
  const bare = addressOf({ ...state, title: "", figure: "", pin: "" });
  for (const link of byId("examples").querySelectorAll("a"))
    flag(link, "aria-current", link.getAttribute("href") === bare);
  inputById("atoms").value = state.atom ?? "";
  document.title = [state.title?.slice(0, 100), VIEWS[state.view].name, "Tilework playground"]
    .filter(Boolean)
    .join(" · ");
}

/** @param {boolean} typing While a slip is being typed, the last answer stays in view, faded. */
async function answer(typing) {
  markLinks();
  const asked = state;
  flag(byId("answer"), "aria-busy", true);
  const reply = await engine.askLatest(asked).catch(
    /** @returns {Reply} */
    (error) => ({
      facts: [],
      steps: [],
      program: "",
      figures: [],
      error: { field: "", column: 0, sentence: error.message },
    }),
  );
  if (!reply) return;
  showMistake(reply.error, asked);
  byId("spoken").textContent = reply.error?.sentence ?? reply.facts[0]?.value ?? "";
  const stale =
    typing &&
    reply.error !== undefined &&
    reply.facts.length === 0 &&
    (reply.error.column > 0 || reply.steps.length === 0);
  byId("answer").classList.toggle("stale", stale);
  inputById("save").disabled = stale || !reply.drawing;
  inputById("copy").disabled = stale;
  answered = asked;
  if (!stale) showReply(reply, viewer, asked.pin ?? "");
  flag(byId("answer"), "aria-busy", false);
}

/** @param {State} fields */
function change(fields) {
  state = { ...state, ...fields };
  clearTimeout(addressTimer);
  addressTimer = setTimeout(writeAddress, 300);
  byId("notice").hidden = true;
  answer(true);
}

function followAddress() {
  clearTimeout(addressTimer);
  addressTimer = 0;
  const read = readAddress(location.hash);
  const view = VIEWS[read.state.view];
  state = read.state;
  byId("notice").textContent = read.complaint;
  byId("notice").hidden = !read.complaint;
  if (byId("form").dataset.view !== state.view) {
    byId("purpose").textContent = view.purpose;
    byId("catalogue").hidden = state.view !== "atom";
    const link = (/** @type {[string, State]} */ [name, fields]) =>
      make("a", { href: addressOf({ ...fields, view: state.view }) }, name);
    byId("examples").replaceChildren(...Object.entries(view.examples).map((example) => make("li", {}, link(example))));
  }
  showForm(state);
  viewer.reset();
  answer(false);
}

/** @param {string} id The button's. @param {() => string} text */
function copyOnClick(id, text) {
  const button = byId(id);
  const label = button.textContent;
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(text());
      button.textContent = "Copied";
    } catch {
      button.textContent = "The browser forbids copying";
    }
    setTimeout(() => (button.textContent = label), 1500);
  });
}

async function saveSvg() {
  const question = { ...answered, form: "svg" };
  const { svg } = await engine.ask(question);
  const address = URL.createObjectURL(new Blob([svg], { type: "image/svg+xml" }));
  make("a", { href: address, download: `tilework-${answered.view}.svg` }).click();
  setTimeout(URL.revokeObjectURL, 60000, address);
}

byId("views").append(...Object.values(VIEWS).map((view) => make("a", {}, view.name)));
byId("form").addEventListener("submit", (event) => event.preventDefault());
byId("form").addEventListener("input", ({ target }) => {
  const { name, value } = /** @type {HTMLInputElement} */ (target);
  change({ [name]: value, pin: "" });
});
byId("title").addEventListener("input", () => change({ title: inputById("title").value }));
byId("captions").addEventListener("click", ({ target }) => {
  if (!(target instanceof HTMLButtonElement)) return;
  viewer.reset();
  change({ figure: target.value === "0" ? "" : target.value });
});
byId("smaller").addEventListener("click", () => viewer.zoom(0.8));
byId("larger").addEventListener("click", () => viewer.zoom(1.25));
byId("fit").addEventListener("click", () => viewer.fit());
byId("save").addEventListener("click", saveSvg);
copyOnClick("share", () => new URL(addressOf(state), location.href).href);
copyOnClick("copy", () => byId("program").textContent);
// Before a link is followed, so that Back returns to all that was typed.
window.addEventListener("click", writeAddress, { capture: true });
window.addEventListener("blur", writeAddress);
window.addEventListener("hashchange", followAddress);

followAddress();
engine.ask({ view: "catalogue" }).then((catalogue) => {
  showCatalogue(catalogue, (atom) => {
    change({ atom, pin: "" });
    showForm(state);
  });
  markLinks();
});
