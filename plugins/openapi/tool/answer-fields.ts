// Chooses the fields of an answer that its tool's listing names, the most useful first.
import type { Shape, Shapes } from '../schema/shapes.js';
import { type FieldName, judge, RANK } from './field-names.js';

/** About how many characters the fields take. Every listing of the tool pays for them. */
const LENGTH = 240;
/** A wrapper's name stands before each field of its items, so there they may take more. */
const LENGTH_WITH_WRAPPER = 2 * LENGTH;
const MAX_WRAPPER_FIELDS = 6;
const MAX_DETAILS = 2;

interface Candidate {
  /** Such as `user.login` or `labels[].name`. Empty if its name may not be shown. */
  readonly path: string;
  readonly rank: number;
  readonly words: number;
  /** The length of the wrapper's name in its path. */
  readonly wrapperLength: number;
}

/** Operations share their schemas, and schemas their names, so each is worked out once for a document. */
export class AnswerFields {
  private readonly names = new Map<string, FieldName>();
  private readonly inner = new Map<Shape['fields'], readonly string[]>();
  private readonly ofObjects = new Map<Shape['fields'], string>();
  private readonly ofLists = new Map<Shape['fields'], string>();

  constructor(private readonly shapes: Shapes) {}

  /** Such as "id, title, user.login and 12 more". Empty if there is no field to name. */
  of(shape: Shape): string {
    return cached(shape.isList ? this.ofLists : this.ofObjects, shape.fields, () =>
      textOf(this.candidatesIn(shape, '')),
    );
  }

  /** One for each field, and details of the objects among them. */
  private candidatesIn({ fields, isList }: Shape, wrapper: string): Candidate[] {
    if (!this.shapes.spend(fields.size)) return [];
    const mayWrap = !wrapper && !isList && fields.size <= MAX_WRAPPER_FIELDS;
    return [...fields].flatMap(([name, sources]) => {
      const { isPlain, rank, words, isEnvelope } = cached(this.names, name, judge);
      const candidate = (path: string, at = rank) => ({
        path,
        rank: at,
        words,
        wrapperLength: wrapper.length,
      });
      if (!isPlain) return candidate('');
      const inner = this.shapes.of(sources);
      if (inner.isWriteOnly) return [];
      const path = `${wrapper}${name}${inner.isList ? '[]' : ''}`;
      // `draft` and `merged` are states, and `allow_rebase_merge` is a setting.
      if (rank === RANK.other && words > 1 && inner.types.includes('boolean'))
        return candidate(path, RANK.flag);
      if (inner.fields.size === 0 || rank === RANK.link) return candidate(path);
      if (mayWrap && (inner.isList || isEnvelope)) return this.candidatesIn(inner, `${path}.`);
      const [label, ...details] = this.pathsIn(inner).map((one) => `${path}.${one}`);
      return [candidate(label ?? path), ...details.map((one) => candidate(one, RANK.detail))];
    });
  }

  /** The main fields of an object inside the answer, its label first, and the labels of its own, as in `author.name`. */
  private pathsIn(shape: Shape): readonly string[] {
    return cached(this.inner, shape.fields, (fields) => {
      const names = this.namesIn(shape);
      const label = labelIn(names);
      const main = names
        .filter(({ name, rank }) => name !== label && rank === RANK.main)
        .map(({ name }) => name);
      const deeper = names.flatMap(({ name, rank }) => {
        const inner = rank === RANK.common ? this.shapes.of(fields.get(name) ?? []) : undefined;
        const own = inner && !inner.isList && labelIn(this.namesIn(inner));
        return own ? `${name}.${own}` : [];
      });
      return [...(label ? [label] : []), ...[...main, ...deeper].slice(0, MAX_DETAILS)];
    });
  }

  private namesIn({ fields }: Shape): FieldName[] {
    return this.shapes.spend(fields.size)
      ? [...fields.keys()].map((name) => cached(this.names, name, judge))
      : [];
  }
}

function labelIn(names: readonly FieldName[]): string | undefined {
  return names.filter(({ asLabel }) => Number.isFinite(asLabel)).sort((a, b) => a.asLabel - b.asLabel)[0]
    ?.name;
}

function textOf(all: readonly Candidate[]): string {
  const ranked = all
    .filter(({ path }) => path)
    .sort((a, b) => a.rank - b.rank || a.wrapperLength - b.wrapperLength || a.words - b.words);
  let [length, wrapperLength] = [0, 0];
  const shown = ranked.filter((one) => {
    length += one.path.length + 2;
    wrapperLength += one.wrapperLength;
    return length - wrapperLength <= LENGTH && length <= LENGTH_WITH_WRAPPER;
  });
  const fieldsIn = (some: readonly Candidate[]) => some.filter(({ rank }) => rank !== RANK.detail).length;
  const rest = fieldsIn(all) - fieldsIn(shown);
  const paths = shown.map(({ path }) => path).join(', ');
  return paths && rest > 0 ? `${paths} and ${rest} more` : paths;
}

function cached<K, V>(cache: Map<K, V>, key: K, make: (key: K) => V): V {
  const value = cache.get(key) ?? make(key);
  cache.set(key, value);
  return value;
}
