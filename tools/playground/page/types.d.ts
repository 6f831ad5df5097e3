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

/** What engine/main.cpp answers. */
interface Reply {
  facts: { label: string; value: string }[];
  steps: string[];
  program: string;
  figures: string[];
  figure?: number;
  svg?: string;
  cells?: number;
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
