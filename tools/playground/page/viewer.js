// A picture on the page: its size, and pointing at its cells with the mouse or the keyboard.

class Viewer {
  static advice = "Point at a cell, or use the arrow keys in the picture. A click or Enter keeps its group lit.";
  static largestByItself = 1.3;
  /** @type {Record<string, [number, number]>} */
  static directions = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

  /** @type {Drawing | undefined} */
  drawing;
  /** It scrolls over the sheet, which has the picture's size. The canvases cover only what is in view. */
  #frame = byId("frame");
  #sheet = byId("sheet");
  /** @type {Box[]} */
  #cells = [];
  /** @type {Box | undefined} */
  #pointed;
  #pin = "";
  /** @type {number | undefined} */
  #zoom;
  /** @type {Viewport} */
  #viewport = { left: 0, top: 0, width: 0, height: 0, scale: 1 };

  /** @param {(group: string) => void} onPin Gets the group that the user keeps lit, or "". */
  constructor(onPin) {
    const toggle = () => {
      const group = String(this.#pointed?.[6]?.[3][0] ?? "");
      onPin(group === this.#pin ? "" : group);
    };
    this.#frame.addEventListener("pointermove", (event) => this.#follow(event));
    this.#frame.addEventListener("pointerleave", () => this.#point(undefined));
    this.#frame.addEventListener("blur", () => this.#point(undefined));
    this.#frame.addEventListener("click", (event) => (this.#follow(event), toggle()));
    this.#frame.addEventListener("keydown", (event) => {
      if (event.altKey || event.ctrlKey || event.metaKey) return;
      if (event.key in Viewer.directions) this.#move(...Viewer.directions[event.key]);
      else if (event.key === "Enter" || event.key === " ") toggle();
      else if (event.key === "Escape") (this.#point(undefined), onPin(""));
      else return;
      event.preventDefault();
    });
    this.#frame.addEventListener("scroll", () => this.#paint());
    window.addEventListener("resize", () => this.#paint());
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#paint());
  }

  /**
   * @param {Drawing | undefined} drawing
   * @param {string} pin The group to keep lit, or "".
   */
  show(drawing, pin) {
    const [x, y] = drawing?.title === this.drawing?.title ? (this.#pointed ?? []) : [];
    this.drawing = drawing;
    this.#pin = pin;
    this.#cells = drawing?.boxes.filter((box) => box[6]) ?? [];
    this.#pointed = this.#cells.find((box) => box[0] === x && box[1] === y);
    this.#frame.hidden = byId("pointed").hidden = !drawing;
    this.#frame.setAttribute("aria-label", `${drawing?.title}. The arrow keys move among its cells.`);
    this.#paint();
  }

  /** @param {number} factor */
  zoom(factor) {
    this.#zoom = Math.min(Math.max(this.#viewport.scale * factor, 0.02), 4);
    this.#paint();
  }

  /** Shows all of the picture, however small that makes it. */
  fit() {
    if (this.drawing) this.#zoom = Math.min(...this.#fitting(this.drawing), Viewer.largestByItself);
    this.#paint();
  }

  /** The scales at which a picture fills the frame's width, and its greatest height. @param {Drawing} drawing */
  #fitting({ width, height }) {
    return [this.#frame.clientWidth / width, parseFloat(getComputedStyle(this.#frame).maxHeight) / height];
  }

  /** The next picture is to fit the frame, and be seen from its corner. */
  reset() {
    this.#zoom = undefined;
    this.#frame.scrollTo(0, 0);
  }

  #paint() {
    if (!this.drawing) return;
    const [frame, { width, height }] = [this.#frame, this.drawing];
    // A picture that would become too small to read scrolls instead.
    const [byWidth, byHeight] = this.#fitting(this.drawing);
    const scale = this.#zoom ?? Math.min(Math.max(byWidth, 0.6), Math.max(byHeight, 0.85), Viewer.largestByItself);
    const [across, down] = [Math.floor(width * scale), Math.floor(height * scale)];
    Object.assign(this.#sheet.style, { width: `${across}px`, height: `${down}px` });
    this.#viewport = {
      left: frame.scrollLeft,
      top: frame.scrollTop,
      width: Math.min(across, frame.clientWidth),
      height: Math.min(down, frame.clientHeight),
      scale,
    };
    Object.assign(byId("window").style, { width: `${this.#viewport.width}px`, height: `${this.#viewport.height}px` });
    paintDrawing(/** @type {HTMLCanvasElement} */ (byId("drawing")), this.drawing, this.#viewport);
    this.#light();
  }

  /** @param {MouseEvent} event */
  #follow({ clientX, clientY }) {
    const { left, top } = this.#sheet.getBoundingClientRect();
    const [atX, atY] = [(clientX - left) / this.#viewport.scale, (clientY - top) / this.#viewport.scale];
    this.#point(
      this.#cells.find(([x, y, width, height]) => x <= atX && atX < x + width && y <= atY && atY < y + height),
    );
  }

  /** @param {Box | undefined} cell */
  #point(cell) {
    if (cell === this.#pointed) return;
    this.#pointed = cell;
    this.#light();
  }

  /** To the nearest cell in a direction, also in another panel. @param {number} right @param {number} down */
  #move(right, down) {
    const from = this.#pointed;
    let [nearest, least] = [from ?? this.#cells[0], Infinity];
    for (const cell of this.#cells) {
      if (!from) break;
      const [x, y] = [cell[0] - from[0], cell[1] - from[1]];
      const ahead = x * right + y * down;
      const distance = ahead + 4 * Math.abs(x * down + y * right);
      if (ahead > 0 && distance < least) [nearest, least] = [cell, distance];
    }
    this.#point(nearest);
    const [left, top, width, height] = /** @type {number[]} */ (nearest.slice(0, 4)).map(
      (length) => `${length * this.#viewport.scale}px`,
    );
    Object.assign(byId("cursor").style, { left, top, width, height });
    byId("cursor").scrollIntoView({ block: "nearest", inline: "nearest" });
    byId("cursor").removeAttribute("style");
  }

  #light() {
    if (!this.drawing) return;
    const group = this.#pointed?.[6]?.[3][0] ?? (this.#pin ? Number(this.#pin) : NaN);
    const lit = this.#cells.filter((box) => box[6]?.[3].includes(group)).length;
    const veil = /** @type {HTMLCanvasElement} */ (byId("veil"));
    paintVeil(veil, this.drawing, this.#viewport, lit > 0 ? group : undefined, this.#pointed);
    byId("pointed").textContent = this.#describe(lit);
  }

  /** @param {number} lit */
  #describe(lit) {
    const cell = this.#pointed;
    if (!cell?.[6])
      return lit > 0 ? `${lit} cells stay lit. Click one of them again, or press Escape, to see all.` : Viewer.advice;
    const [row, column, note] = cell[6];
    const label = cell[5].map(([, , line]) => line).join(" ");
    return [`Row ${row}, column ${column}`, label, note, lit > 1 && `${lit} cells lit`].filter(Boolean).join(" · ");
  }
}
