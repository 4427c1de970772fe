import { configError } from '../errors.js';

const BASE = 50_000_000;
const GROWTH = 20;

/** Bounds what is made of a document, since references let a small one stand for a listing of any size. */
export class Allowance {
  private left = BASE;

  /** Takes the size of the document's files. */
  grow(bytes: number): void {
    this.left += bytes * GROWTH;
  }

  spend(characters: number): void {
    this.left -= characters;
    if (this.left >= 0) return;
    throw configError(
      'openapi-too-large',
      `Written out, the tools take over 50 MB plus ${GROWTH} times the document's size. Select fewer with \`tags\` or \`tools\`.`,
    );
  }
}
