import { hasSameDigits } from '../model/exact-json.js';

/** A number or switch in a config file that would be written back another way, such as `1.10`, `01` or `True`. */
export class Spelled {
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

  /** js-yaml makes a key of any object but a plain one with `String()`. */
  get [Symbol.toStringTag](): string {
    return 'Spelled';
  }

  toString(): string {
    return this.text;
  }
}
