// Says what a key that the schema does not declare was meant to be: another name, or the same name in another place.

import { clip, isObject, type JsonObject, memberOf } from '../model/json.js';
import { LONGEST_NAME } from '../model/name-words.js';
import { dotted, type Path } from './path.js';
import { closest, isAlike, isClose } from './similar-names.js';
import { declaredKeys, isTypo } from './unknown-keys.js';
import type { Variant } from './variant.js';
import { variantsAlong } from './variant-reader.js';

/** A key is looked for this many levels below where it was sent, among this many fields. */
const MAX_LEVELS = 3;
const MAX_PLACES = 2000;
const MAX_NAMED = 3;

export interface UnknownKey {
  readonly path: Path;
  readonly value: unknown;
  /** The keys that are declared beside it. */
  readonly valid: readonly string[];
}

/** A declared field, and how many levels above or below the unknown key it is. */
interface Place {
  readonly path: Path;
  readonly name: string;
  readonly levels: number;
}

/** Gives hints on one call's arguments. A hint is a sentence, or `undefined` if any guess would be far-fetched. */
export class KeyHints {
  /** A cache of `placesAround`. */
  private readonly places = new Map<string, readonly Place[]>();

  constructor(
    private readonly args: unknown,
    private readonly root: JsonObject,
  ) {}

  for(key: UnknownKey): string | undefined {
    if (String(key.path.at(-1)).length > LONGEST_NAME) return undefined;
    return this.misplaced(key.path) ?? this.misspelled(key) ?? this.wrapper(key) ?? this.both(key.path);
  }

  /** The very name is declared above or below, or the key spells a path, as `body.state` and `body[state]` do. */
  misplaced(path: Path): string | undefined {
    const [holder, name] = [path.slice(0, -1), String(path.at(-1))];
    const steps = name.split(/[.[\]]+/, MAX_LEVELS + 2).filter(Boolean);
    const spelled = steps.map((step) => (/^\d+$/.test(step) ? Number(step) : step));
    const nested = [[...holder, ...spelled], spelled].find((one) => steps.length > 1 && this.isDeclared(one));
    const found = this.placesAround(holder).filter((place) => place.name === name);
    const nearest = found.filter(({ levels }) => levels === found[0]?.levels).map((place) => place.path);
    const places = nested ? [nested] : nearest;
    return places.length > 0 ? `It belongs at ${placesText(places)}.` : undefined;
  }

  /** For a value that is not the object that it should be: `body: "Hi"`, where `body.body` is the text. */
  unwrapped(path: Path): string | undefined {
    const inner = [...path, path.at(-1) as PropertyKey];
    return this.isDeclared(inner) ? `Did you mean ${placesText([inner])}?` : undefined;
  }

  private misspelled({ path, valid }: UnknownKey): string | undefined {
    const sent = String(path.at(-1));
    const absent = valid.filter((name) => !this.isGiven([...path.slice(0, -1), name]));
    const name =
      closest(sent, absent, isTypo) ?? closest(sent, valid, isTypo) ?? closest(sent, absent, isAlike);
    return name === undefined ? undefined : `Did you mean "${name}"?`;
  }

  /** An object whose fields are all declared beside it, or in one other object, as with `data` for `body`. */
  private wrapper({ path, value, valid }: UnknownKey): string | undefined {
    const fields = isObject(value) ? Object.keys(value) : [];
    if (fields.length === 0) return undefined;
    const holder = path.slice(0, -1);
    const takesAll = (place: Path) => fields.every((field) => this.isDeclared([...place, field]));
    if (takesAll(holder)) return `Its fields belong one level up, without "${dotted(path.slice(-1))}".`;
    const name = valid.find((one) => !this.isGiven([...holder, one]) && takesAll([...holder, one]));
    return name === undefined ? undefined : `Did you mean "${clip(name)}"?`;
  }

  /** Misspelled, and one level off. */
  private both(path: Path): string | undefined {
    const near = this.placesAround(path.slice(0, -1)).filter(({ levels }) => levels === 1);
    const names = near.map(({ name }) => name);
    const name = closest(String(path.at(-1)), names, isClose);
    const place = near.find((one) => one.name === name);
    return place && `Did you mean ${placesText([place.path])}?`;
  }

  /** The fields above and below an object that have no value yet, nearest first. */
  private placesAround(holder: Path): readonly Place[] {
    const id = JSON.stringify(holder);
    const places =
      this.places.get(id) ??
      [...this.above(holder), ...this.below(holder)]
        .filter(({ path }) => !this.isGiven(path))
        .sort((a, b) => a.levels - b.levels);
    this.places.set(id, places);
    return places;
  }

  private above(holder: Path): Place[] {
    const ends = [...holder.keys()].filter((end) => typeof holder[end] === 'string').slice(-MAX_LEVELS);
    return ends.flatMap((end, index) => {
      const outer = holder.slice(0, end);
      const names = declaredKeys(this.variantsAt(outer)).slice(0, MAX_PLACES);
      return names.map((name) => ({ path: [...outer, name], name, levels: ends.length - index }));
    });
  }

  private below(holder: Path): Place[] {
    const places: Place[] = [];
    const objects = [{ path: holder, variants: this.variantsAt(holder), levels: 0 }];
    for (const { path, variants, levels } of objects) {
      for (const name of declaredKeys(variants)) {
        if (objects.length + places.length > 2 * MAX_PLACES) return places;
        const field = [...path, name];
        if (levels > 0) places.push({ path: field, name, levels });
        if (levels === MAX_LEVELS) continue;
        const inner = this.variantsAt([name], variants);
        objects.push({ path: field, variants: inner, levels: levels + 1 });
        if (inner.some(({ types }) => types?.has('array')))
          objects.push({ path: [...field, 0], variants: this.variantsAt([0], inner), levels: levels + 1 });
      }
    }
    return places;
  }

  private isDeclared(path: Path): boolean {
    return this.variantsAt(path.slice(0, -1)).some(({ properties }) => properties?.has(String(path.at(-1))));
  }

  private isGiven(path: Path): boolean {
    return path.reduce(memberOf, this.args) !== undefined;
  }

  private variantsAt(path: Path, from?: readonly Variant[]): readonly Variant[] {
    return variantsAlong(this.root, path, from);
  }
}

/** With the JSON of the first, as a model that reads only `body.state` may send that as one key. */
function placesText(places: readonly Path[]): string {
  const [first = []] = places;
  const json = first.reduceRight<string>(
    (inner, key) => (typeof key === 'number' ? `[${inner}]` : `{${JSON.stringify(dotted([key]))}:${inner}}`),
    '…',
  );
  const names = places.slice(0, MAX_NAMED).map((path) => (path.length > 1 ? dotted(path) : 'the top level'));
  const rest = places.length > MAX_NAMED ? [`${places.length - MAX_NAMED} more`] : [];
  return `${[...names, ...rest].join(' or ')}, as in ${json}`;
}
