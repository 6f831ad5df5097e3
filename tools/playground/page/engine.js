// The page's side of the worker. A question that takes too long ends the worker, so the page never waits for one.

class Engine {
  static patienceSeconds = 5;
  /** How long a question may keep a newer one waiting. */
  static graceMilliseconds = 300;

  #address = URL.createObjectURL(new Blob([WORKER_SOURCE], { type: "text/javascript" }));
  /** @type {Promise<Worker> | undefined} */
  #worker;
  /** @type {Promise<unknown>} */
  #last = Promise.resolve();
  /** @type {(() => void) | undefined} */
  #abandon;
  #newest = 0;

  /**
   * Questions are answered in their order. The promise is rejected with a sentence for the user.
   * @param {State} question
   * @returns {Promise<any>}
   */
  ask(question) {
    return this.#inTurn(() => this.#run(question));
  }

  /**
   * The same, but it gives undefined once this was called again.
   * @param {State} question
   * @returns {Promise<Reply | undefined>}
   */
  async askLatest(question) {
    const number = ++this.#newest;
    const isLatest = () => number === this.#newest;
    if (this.#abandon) setTimeout(this.#abandon, Engine.graceMilliseconds);
    try {
      const reply = await this.#inTurn(async () => isLatest() && this.#run(question, isLatest));
      return isLatest() ? reply : undefined;
    } catch (error) {
      if (isLatest()) throw error;
    }
  }

  /** @param {() => Promise<any>} work */
  #inTurn(work) {
    const result = this.#last.then(work);
    this.#last = result.catch(() => {});
    return result;
  }

  /** @returns {Promise<Worker>} */
  #start() {
    return new Promise((resolve, reject) => {
      const worker = new Worker(this.#address);
      worker.onmessage = () => resolve(worker);
      worker.onerror = (event) =>
        reject(new Error(`this browser could not start the WebAssembly engine (${event.message})`));
    });
  }

  /**
   * @param {State} question
   * @param {() => boolean} [isWanted] Without it, no later question ends this one.
   */
  async #run(question, isWanted) {
    const worker = await (this.#worker ??= this.#start());
    if (isWanted && !isWanted()) return undefined;
    return new Promise((resolve, reject) => {
      let running = true;
      const finish = () => {
        running = false;
        this.#abandon = undefined;
        clearTimeout(timer);
      };
      const stop = (/** @type {string} */ sentence) => {
        if (!running) return;
        finish();
        worker.terminate();
        this.#worker = undefined;
        reject(new Error(sentence));
      };
      const tooLong = `this took more than ${Engine.patienceSeconds} seconds, and was stopped; try smaller layouts`;
      const timer = setTimeout(stop, 1000 * Engine.patienceSeconds, tooLong);
      if (isWanted) this.#abandon = () => stop("a newer question came");
      worker.onerror = (event) => stop(`the engine failed on this (${event.message})`);
      worker.onmessage = ({ data }) => (finish(), resolve(data));
      worker.postMessage(Object.fromEntries(Object.entries(question).map(([key, text]) => [key, text.toWellFormed()])));
    });
  }
}
