// Parses a JSON or YAML config so that no value changes on the way.
import type { State, Type } from 'js-yaml';
import { parseJson, replaceScalars } from '../model/exact-json.js';
import { isObject } from '../model/json.js';
import { RawScalar } from './raw-scalar.js';

/** Keys whose values are always text, so `1.10` under `args` stays "1.10". */
const TEXT_LISTS = /^(?:args|env|query|headers|specHeaders)$/;

/** Throws what the parser throws. */
export async function parseJsonConfig(text: string, mayRepeatKeys: boolean): Promise<unknown> {
  const colons = (json: string) => replaceScalars(json, { string: () => '' }).split(':').length;
  // JSON.parse keeps the last of two equal keys, which could drop a guard. The YAML parser names the line.
  const repeatsKeys = colons(JSON.stringify(JSON.parse(text))) < colons(text);
  if (repeatsKeys && !mayRepeatKeys) await parseYamlConfig(text);
  const isRespelled = (number: string) => String(Number(number)) !== number;
  const parsed = parseJson(text, (number) => new RawScalar(number, Number(number)), isRespelled);
  return resolveScalars(parsed, []);
}

/** Throws what the parser throws. A date stays text. */
export async function parseYamlConfig(text: string): Promise<unknown> {
  const yaml = await import('js-yaml');
  const types: Record<string, Type & { tag: string }> = Reflect.get(yaml, 'types');
  const spelling = ({ tag, resolve, construct }: Type & { tag: string }) =>
    new yaml.Type(tag, {
      kind: 'scalar',
      resolve,
      construct(written: string) {
        const value = construct(written);
        return String(value) === written ? value : new RawScalar(written, value);
      },
    });
  const date = new yaml.Type('tag:yaml.org,2002:timestamp', {
    kind: 'scalar',
    resolve: types.timestamp?.resolve,
  });
  const scalars = ['bool', 'int', 'float'].flatMap((name) => types[name] ?? []).map(spelling);
  const schema = yaml.DEFAULT_SCHEMA.extend({ implicit: [...scalars, date] });
  return resolveScalars(yaml.load(text, { schema, listener: refuseBareTag }), []);
}

/** YAML drops the `!` of `when: ! (a in b)`, which would turn a condition into its opposite. */
function refuseBareTag(event: string, state: State & { tag?: string }): void {
  if (event === 'close' && state.tag === '!')
    throw Object.assign(new Error('unknown tag'), { mark: { line: state.line } });
}

/** Turns each `RawScalar` into text, a number or a boolean. Under `fixed` it stays, as the parameter's type decides. */
function resolveScalars(value: unknown, path: readonly string[]): unknown {
  if (path.at(-1) === 'fixed' && path.at(-3) === 'overrides' && !path.includes('options')) return value;
  if (value instanceof RawScalar)
    return value.isText || TEXT_LISTS.test(path.at(-2) ?? '') ? value.text : value.value;
  if (Array.isArray(value)) return value.map((item, index) => resolveScalars(item, [...path, `${index}`]));
  if (!isObject(value) || value instanceof Uint8Array) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, resolveScalars(item, [...path, key])]),
  );
}
