// Splits the stdio transport's input into lines.
const NEWLINE = 10;
const BRACE = 123;
const EDGE_BYTES = 256;

export interface LineHandlers {
  onLine(line: Buffer): void;
  /** Gets the two ends of a line that was too long to keep. */
  onOverlong(head: string, tail: string): void;
}

/** Keeps at most `limit` bytes of a line, and goes on with the next. The SDK's reader would end the connection. */
export class LineReader {
  private pieces: Buffer[] = [];
  private size = 0;
  private head: string | undefined;

  constructor(
    private readonly limit: number,
    private readonly handlers: LineHandlers,
  ) {}

  write(chunk: Buffer): void {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      this.keep(chunk.subarray(start, end));
      this.endLine();
      start = end + 1;
    }
    if (start < chunk.length) this.keep(chunk.subarray(start));
  }

  endLine(): void {
    const { head } = this;
    const line = this.pieces.length === 1 ? (this.pieces[0] as Buffer) : Buffer.concat(this.pieces);
    this.pieces = [];
    this.size = 0;
    this.head = undefined;
    if (head !== undefined) this.handlers.onOverlong(head, line.toString());
    else if (line[0] === BRACE || line.toString().trim()) this.handlers.onLine(line);
  }

  private keep(piece: Buffer): void {
    this.pieces.push(piece);
    this.size += piece.length;
    if (this.size <= this.limit) return;
    const kept = Buffer.concat(this.pieces);
    this.head ??= kept.toString('utf8', 0, EDGE_BYTES);
    this.pieces = [kept.subarray(-EDGE_BYTES)];
  }
}

// Clients write the id before the params or after them, so one end of an overlong message has it.
const ID = String.raw`"id"\s*:\s*(-?\d{1,15}(?=\s*[,}])|"[\w.:-]*")`;
const LEADING_ID = new RegExp(String.raw`^\s*\{[^{[]*?${ID}`);
const TRAILING_ID = new RegExp(String.raw`${ID}[^}\]]*\}\s*$`);
const ANSWER = /^\s*\{[^{[]*"(result|error)"\s*:/;

/** Whether a message that starts so is an answer, whose id is one of the host's. */
export function startsAnswer(head: string): boolean {
  return ANSWER.test(head);
}

/** The id of a message of which only the two ends are left. */
export function idAtEdge(head: string, tail: string): string | number | undefined {
  const id = (LEADING_ID.exec(head) ?? TRAILING_ID.exec(tail))?.[1];
  if (id === undefined) return undefined;
  return id.startsWith('"') ? id.slice(1, -1) : Number(id);
}
