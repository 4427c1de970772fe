// What a message about a call's arguments may say of their schema: only what the caller's listing has.
import { clip, type JsonObject, typeOf } from '../model/json.js';
import { withBranches } from './branches.js';
import type { Path } from './path.js';
import { declaredKeys } from './unknown-keys.js';
import { propertySchema, takes } from './variant.js';
import { variantsAlong } from './variant-reader.js';

const DESCRIPTION_CHARS = 100;

/** `listed` is `checked` after the operator's overrides, which remove parameters and replace descriptions. */
export class ListedSchema {
  /** Each is quoted once, however many items of a list are wrong. */
  private readonly quoted = new Set<string>();

  constructor(
    readonly checked: JsonObject,
    private readonly listed: JsonObject,
  ) {}

  /** Those of an object's keys that the operator has not hidden. */
  visible(holder: Path, keys: readonly string[]): readonly string[] {
    if (this.listed === this.checked) return keys;
    const keysIn = (root: JsonObject) => new Set(declaredKeys(variantsAlong(root, holder)));
    const [all, listed] = [keysIn(this.checked), keysIn(this.listed)];
    return keys.filter((key) => listed.has(key) || !all.has(key));
  }

  /** For a value of the wrong type, the start of its parameter's description, which often says what is meant. */
  aboutType(path: Path, sent: unknown): string | undefined {
    if (variantsAlong(this.checked, path).some((variant) => takes(variant, typeOf(sent)))) return undefined;
    const last = path.findLastIndex((key) => typeof key === 'string');
    const name = String(path[last]);
    const description = variantsAlong(this.listed, path.slice(0, last))
      .flatMap((holder) => withBranches(propertySchema(holder, name), this.listed))
      .find((schema) => typeof schema.description === 'string')?.description;
    const [line] = clip(String(description ?? ''), DESCRIPTION_CHARS).match(/\S.*/) ?? [];
    if (!line || this.quoted.has(line)) return undefined;
    this.quoted.add(line);
    return `About ${clip(name, 80)}: ${line}`;
  }
}
