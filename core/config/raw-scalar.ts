import { hasSameDigits } from '../model/exact-json.js';

/** A number or boolean in a config file with its source text, where parsing would change that: `1.10`, `01`, `True`. */
export class RawScalar {
  constructor(
    readonly text: string,
    readonly value: number | boolean,
  ) {}

  /** Whether reading it as a number loses something: leading zeros, or digits that a double cannot hold. */
  get isText(): boolean {
    const { text, value } = this;
    if (typeof value !== 'number' || !/\d/.test(text)) return false;
    if (/^[-+]?0\d/.test(text)) return true;
    const isWhole = /^[-+]?(0[box].*|[\d_]+)$/.test(text);
    return isWhole ? !Number.isSafeInteger(value) : !hasSameDigits(text.replaceAll('_', ''), value);
  }

  /** Makes js-yaml call `toString()` when this is a mapping's key. It would otherwise use "[object Object]". */
  get [Symbol.toStringTag](): string {
    return 'RawScalar';
  }

  toString(): string {
    return this.text;
  }
}
