// A picture on the page: its size, and pointing at its cells with the mouse or the keyboard.

/** @typedef {{element: Element, x: number, y: number, width: number, height: number, row: number, column: number}} Cell */

class Canvas {
  static advice = "Point at a cell, or click the picture and use the arrow keys. A click or Enter keeps it lit.";
  /** A large picture comes in over several frames, so that typing goes on meanwhile. */
  static elementsInAFrame = 1200;
  /** @type {Record<string, [number, number]>} */
  static directions = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

  #frame = byId("canvas");
  #sheet = byId("sheet");
  #source = "";
  /** @type {Map<Element, Cell>} */
  #cells = new Map();
  /** What is not lit is veiled on a sheet above the picture, so that pointing restyles none of its many cells. */
  #overlay = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  /** @type {Cell | undefined} */
  #pointed;
  #pin = "";
  /** @type {number | undefined} */
  #zoom;

  /** @param {(group: string) => void} onPin Gets the group that the user keeps lit, or "". */
  constructor(onPin) {
    const toggle = () => onPin(this.#groupOf(this.#pointed) === this.#pin ? "" : this.#groupOf(this.#pointed));
    const follow = (/** @type {Event} */ { target }) => {
      const element = /** @type {Element} */ (target).closest(".cell");
      this.#point(element ? this.#cells.get(element) : undefined);
    };
    this.#frame.addEventListener("pointerover", follow);
    this.#frame.addEventListener("pointerleave", () => this.#point(undefined));
    this.#frame.addEventListener("blur", () => this.#point(undefined));
    this.#frame.addEventListener("click", (event) => (follow(event), toggle()));
    this.#frame.addEventListener("keydown", (event) => {
      if (event.altKey || event.ctrlKey || event.metaKey) return;
      if (event.key in Canvas.directions) this.#move(...Canvas.directions[event.key]);
      else if (event.key === "Enter" || event.key === " ") toggle();
      else if (event.key === "Escape") this.#point(undefined), onPin("");
      else return;
      event.preventDefault();
    });
    window.addEventListener("resize", () => this.#resize());
  }

  /**
   * @param {string} source An SVG document of the engine's, or "" for none.
   * @param {string} pin The group to keep lit, or "".
   */
  async show(source, pin) {
    this.#pin = pin;
    this.#frame.hidden = byId("pointed").hidden = !source;
    if (source === this.#source) return this.#light();
    this.#source = source;
    this.#pointed = undefined;
    this.#cells.clear();
    if (!source) return this.#sheet.replaceChildren();

    const parsed = /** @type {SVGSVGElement} */ (new DOMParser().parseFromString(source, "image/svg+xml").firstChild);
    // The document's own rules for hovering give way to the overlay, and its title would be a tooltip on all of it.
    const parts = [...parsed.children].filter((part) => part.tagName !== "style" && part.tagName !== "title");
    this.#index(parts.filter((part) => part.classList.contains("cell")));
    const picture = document.importNode(parsed);
    this.#overlay = /** @type {SVGSVGElement} */ (picture.cloneNode());
    this.#sheet.replaceChildren(picture, this.#overlay);
    this.#resize();
    this.#light();
    while (source === this.#source && picture.isConnected) {
      picture.append(...parts.splice(0, Canvas.elementsInAFrame));
      if (parts.length === 0) break;
      await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    }
  }

  /** @param {number} [factor] Without one, the picture fits the frame's width. */
  zoom(factor) {
    this.#zoom = factor && Math.min(Math.max(this.#scale() * factor, 0.1), 4);
    this.#resize();
  }

  /** Below 0.6 the labels cannot be read, so a wider picture scrolls. */
  #scale() {
    const fitting = (this.#frame.clientWidth - 12) / this.#overlay.viewBox.baseVal.width;
    return this.#zoom ?? Math.min(Math.max(fitting, 0.6), 1.3);
  }

  #resize() {
    if (this.#source) this.#sheet.style.width = `${Math.floor(this.#overlay.viewBox.baseVal.width * this.#scale())}px`;
  }

  /** @param {Element[]} elements Panel after panel, and row after row. */
  #index(elements) {
    /** @type {Cell | undefined} */
    let last;
    for (const element of elements) {
      const [x, y, width, height] = ["x", "y", "width", "height"].map((name) => Number(element.querySelector("rect")?.getAttribute(name)));
      const cell = { element, x, y, width, height, row: 0, column: 0 };
      if (last && y === last.y && x === last.x + width) Object.assign(cell, { row: last.row, column: last.column + 1 });
      else if (last && y === last.y + height && x === last.x - last.column * width) cell.row = last.row + 1;
      this.#cells.set(element, (last = cell));
    }
  }

  /** The group that a cell lights, or "". @param {Cell | undefined} cell */
  #groupOf(cell) {
    return cell?.element.getAttribute("class")?.match(/ h(\d+)/)?.[1] ?? "";
  }

  /** @param {Cell | undefined} cell */
  #point(cell) {
    if (cell === this.#pointed) return;
    this.#pointed = cell;
    this.#light();
  }

  /** To the nearest cell in a direction, also in another panel. @param {number} right @param {number} down */
  #move(right, down) {
    const from = this.#pointed;
    let [nearest, least] = [from ?? this.#cells.values().next().value, Infinity];
    for (const cell of this.#cells.values()) {
      if (!from) break;
      const [x, y] = [cell.x - from.x, cell.y - from.y];
      const ahead = x * right + y * down;
      const distance = ahead + 4 * Math.abs(x * down + y * right);
      if (ahead > 0 && distance < least) [nearest, least] = [cell, distance];
    }
    this.#point(nearest);
    nearest?.element.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  #light() {
    const cell = this.#pointed;
    const group = this.#groupOf(cell) || this.#pin;
    const lit = group ? [...this.#cells.values()].filter(({ element }) => element.classList.contains("g" + group)) : [];
    const outline = (/** @type {Cell} */ { x, y, width, height }) => `M${x} ${y}h${width}v${height}h${-width}z`;
    const path = (/** @type {string} */ name, /** @type {Cell[]} */ cells) => {
      const element = document.createElementNS("http://www.w3.org/2000/svg", "path");
      element.setAttribute("class", name);
      element.setAttribute("d", cells.map(outline).join(""));
      return element;
    };
    const kept = new Set(lit);
    const veiled = lit.length > 0 ? [...this.#cells.values()].filter((each) => !kept.has(each)) : [];
    this.#overlay.replaceChildren(path("veil", veiled), path("cursor", cell ? [cell] : []));
    byId("pointed").textContent = this.#describe(cell, lit.length);
  }

  /** @param {Cell | undefined} cell @param {number} lit */
  #describe(cell, lit) {
    if (!cell) return lit > 0 ? `${lit} cells stay lit. Click one of them again, or press Escape, to see all.` : Canvas.advice;
    const label = [...cell.element.querySelectorAll("text")].map((text) => text.textContent).join(" ");
    const parts = [`Row ${cell.row}, column ${cell.column}`, label, cell.element.querySelector("title")?.textContent];
    return [...parts, lit > 1 && `${lit} cells lit`].filter(Boolean).join("  ·  ");
  }
}
