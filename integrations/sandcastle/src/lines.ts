/** Cuts text that comes in pieces into lines. Only "\n" ends one, where node:readline knows other endings too. */
export class Lines {
  readonly #onLine: (line: string) => void;
  readonly #longest: number;
  #begun = "";

  constructor(onLine: (line: string) => void, longest: number) {
    this.#onLine = onLine;
    this.#longest = longest;
  }

  add(text: string): void {
    const lines = text.split("\n");
    lines[0] = this.#begun + lines[0];
    this.#begun = lines.pop() ?? "";
    for (const line of lines) this.#onLine(line);
    if (this.#begun.length > this.#longest) {
      throw new Error(`lanekeep: the command printed a line of more than ${this.#longest} characters`);
    }
  }

  /** Passes on a last line that has no ending. */
  end(): void {
    if (this.#begun !== "") this.add("\n");
  }
}
