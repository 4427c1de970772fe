import { closeSync, fstatSync, ftruncateSync, openSync, readSync, writeSync } from 'node:fs';

const OWNER_ONLY = 0o600;
const NEWLINE = 0x0a;

/** Appends whole lines to a file. One that does not fit, as on a full disk, leaves no part of itself behind. */
export class LineFile {
  private readonly file: number;
  /** Whether the file ends within a line, which must not spoil the next one. */
  private isTorn: boolean;

  constructor(path: string) {
    this.file = openSync(path, 'a', OWNER_ONLY);
    this.isTorn = endsWithinLine(path, fstatSync(this.file).size);
  }

  append(line: string): void {
    const bytes = Buffer.from(`${this.isTorn ? '\n' : ''}${line}\n`);
    let written = 0;
    try {
      while (written < bytes.length) written += writeSync(this.file, bytes, written);
      this.isTorn = false;
    } catch (error) {
      if (written > 0) this.takeBack(written);
      throw error;
    }
  }

  close(): void {
    closeSync(this.file);
  }

  private takeBack(bytes: number): void {
    try {
      ftruncateSync(this.file, fstatSync(this.file).size - bytes);
    } catch {
      // A pipe, or a file that may only be appended to.
      this.isTorn = true;
    }
  }
}

function endsWithinLine(path: string, size: number): boolean {
  if (size === 0) return false;
  const last = Buffer.of(NEWLINE);
  let file: number | undefined;
  try {
    file = openSync(path, 'r');
    readSync(file, last, 0, 1, size - 1);
  } catch {
    // The host may be allowed to write its audit file and not to read it.
  }
  if (file !== undefined) closeSync(file);
  return last[0] !== NEWLINE;
}
