// What the page's scripts share. Only the type checker reads this.

/** The text of each field, with `view`, and perhaps `title`, `figure` and `pin`. An empty one is left out. */
type State = Record<string, string>;

interface Field {
  key: string;
  label: string;
  hint?: string;
  placeholder?: string;
  /** In sixths of the form. */
  width?: number;
  lines?: number;
  choices?: string[];
  /** The id of a datalist. */
  list?: string;
}

interface View {
  name: string;
  purpose: string;
  fields: Field[];
  examples: Record<string, State>;
  /** The field that a click on a cell fills with the cell's group. */
  pinned?: string;
}

interface Mistake {
  field: string;
  /** From 1, in code points; or 0. */
  column: number;
  sentence: string;
}

/** The anchor is 0, 1 or 2 for the start, the middle or the end. */
type Label = [x: number, baseline: number, line: string, anchor: number, size: number];
/** Pointing at it lights the cells that are in its first group. */
type Cell = [row: string, column: string, note: string, groups: number[]];
/** A cell, or a colour of the legend. */
type Box = [x: number, y: number, width: number, height: number, colour: string, labels: Label[], cell: Cell | null];

interface Drawing {
  title: string;
  width: number;
  height: number;
  boxes: Box[];
  rules: [x: number, y: number, toX: number, toY: number, weight: number][];
  labels: Label[];
}

/** What engine/main.cpp answers. */
interface Reply {
  facts: { label: string; value: string }[];
  steps: string[];
  program: string;
  figures: string[];
  figure?: number;
  drawing?: Drawing;
  /** In the place of `drawing`, if the question has `form: "svg"`. */
  svg?: string;
  undrawn?: string;
  error?: Mistake;
}

interface Catalogue {
  atoms: { name: string; multiplies: boolean; instruction: string }[];
  functions: string[];
}

// assemble.py defines these two: views.json, and the engine followed by worker.js.
declare const VIEWS: Record<string, View>;
declare const WORKER_SOURCE: string;

/** Emscripten defines this. */
declare function loadEngine(): Promise<{
  _ask(question: number): number;
  _free(address: number): void;
  stringToNewUTF8(text: string): number;
  UTF8ToString(address: number): string;
}>;
