import { badApi } from '../failures.js';

/** Each takes some 64 bytes once it is parsed. */
const MOST = 4_000_000;

/** Counts the objects and arrays in all of a document's files, before they fill the heap. */
export class Containers {
  private count = 0;

  add(count = 1): void {
    this.count += count;
    if (this.count <= MOST) return;
    throw badApi(
      'openapi-too-large',
      'The document has over four million objects and arrays, or eight million keys and values in YAML. Split it.',
    );
  }

  /** Brackets in strings count too. */
  addThoseIn(json: string): void {
    for (const bracket of '{[')
      for (let at = json.indexOf(bracket); at >= 0; at = json.indexOf(bracket, at + 1)) this.add();
  }
}
