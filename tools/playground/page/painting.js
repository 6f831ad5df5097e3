// Paints the part of a drawing that is in view.

/** @typedef {{left: number, top: number, width: number, height: number, scale: number}} Viewport In CSS pixels. */

/**
 * Clears a canvas, and makes its units the drawing's.
 * @param {HTMLCanvasElement} element
 * @param {Viewport} viewport
 */
function prepared(element, { left, top, width, height, scale }) {
  const dense = devicePixelRatio;
  [element.width, element.height] = [Math.round(width * dense), Math.round(height * dense)];
  Object.assign(element.style, { width: `${element.width / dense}px`, height: `${element.height / dense}px` });
  const context = /** @type {CanvasRenderingContext2D} */ (element.getContext("2d"));
  context.setTransform(scale * dense, 0, 0, scale * dense, -Math.round(left * dense), -Math.round(top * dense));
  return context;
}

/** @param {Drawing} drawing @param {Viewport} viewport */
function boxesInView({ boxes }, { left, top, width, height, scale }) {
  return boxes.filter(
    ([x, y, across, down]) =>
      (x + across) * scale > left && x * scale < left + width && (y + down) * scale > top && y * scale < top + height,
  );
}

/** A value of style.css, in the light or in the dark. @param {string} name */
function styled(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(name);
}

/** @param {CanvasRenderingContext2D} context @param {Label[]} labels @param {string} colour */
function write(context, labels, colour) {
  context.fillStyle = colour;
  let last = "";
  for (const [x, baseline, line, anchor, size] of labels) {
    if (last !== (last = `${anchor} ${size}`)) {
      context.font = `${size}px ${styled("--mono")}`;
      context.textAlign = /** @type {const} */ (["start", "center", "end"])[anchor];
    }
    context.fillText(line, x, baseline);
  }
}

/**
 * Blank cells take the page's colours, and the others keep theirs.
 * @param {HTMLCanvasElement} element
 * @param {Drawing} drawing
 * @param {Viewport} viewport
 */
function paintDrawing(element, drawing, viewport) {
  const context = prepared(element, viewport);
  const boxes = boxesInView(drawing, viewport);
  const isBlank = (/** @type {Box} */ box) => box[4] === "#FFFFFF";
  const [blank, ink] = [styled("--blank"), styled("--ink")];
  Object.assign(context, { strokeStyle: "#888", lineWidth: 0.5 });
  for (const box of boxes) {
    context.fillStyle = isBlank(box) ? blank : box[4];
    context.fillRect(box[0], box[1], box[2], box[3]);
    context.strokeRect(box[0], box[1], box[2], box[3]);
  }
  if (viewport.scale >= 0.4) {
    write(
      context,
      boxes.filter((box) => !isBlank(box)).flatMap((box) => box[5]),
      "#000",
    );
    write(
      context,
      boxes.filter(isBlank).flatMap((box) => box[5]),
      styled("--muted"),
    );
  }
  context.strokeStyle = "#000";
  for (const [x, y, toX, toY, weight] of drawing.rules) {
    context.lineWidth = weight;
    context.stroke(new Path2D(`M${x} ${y}L${toX} ${toY}`));
  }
  write(context, drawing.labels, ink);
}

/**
 * Fades the cells that are not of `group`, and frames the one that is pointed at.
 * @param {HTMLCanvasElement} element
 * @param {Drawing} drawing
 * @param {Viewport} viewport
 * @param {number | undefined} group
 * @param {Box | undefined} pointed
 */
function paintVeil(element, drawing, viewport, group, pointed) {
  element.hidden = group === undefined && !pointed;
  if (element.hidden) return;
  const context = prepared(element, viewport);
  if (group !== undefined) {
    for (const [x, y, width, height, , , cell] of boxesInView(drawing, viewport)) {
      if (cell && !cell[3].includes(group)) context.rect(x, y, width, height);
    }
    Object.assign(context, { fillStyle: styled("--card"), globalAlpha: 0.7 });
    context.fill();
  }
  Object.assign(context, { strokeStyle: styled("--accent"), lineWidth: 2.5, globalAlpha: 1 });
  if (pointed) context.strokeRect(pointed[0], pointed[1], pointed[2], pointed[3]);
}
