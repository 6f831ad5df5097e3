// The engine's lists of atoms and functions, where the page offers them.

/**
 * @param {Catalogue} catalogue
 * @param {(name: string) => void} onChoice
 */
function showCatalogue({ atoms, functions }, onChoice) {
  const options = (/** @type {Catalogue["atoms"]} */ some) => some.map(({ name }) => make("option", {}, name));
  byId("multiplying").append(...options(atoms.filter((atom) => atom.multiplies)));
  byId("copying").append(...options(atoms.filter((atom) => !atom.multiplies)));
  byId("functions").textContent = functions.join(", ");

  const list = inputById("atoms");
  const filter = () => {
    const words = inputById("filter").value.toLowerCase().split(/\s+/);
    const matching = atoms.filter((atom) =>
      words.every((word) => `${atom.name} ${atom.instruction}`.toLowerCase().includes(word)),
    );
    list.replaceChildren(
      ...(matching.length > 0 ? options(matching) : [make("option", { disabled: "" }, "No atom has all those words")]),
    );
  };
  byId("filter").addEventListener("input", filter);
  list.addEventListener("change", () => onChoice(list.value));
  filter();
}
