// Parses an RFC 6570 URI template, such as `orders://{id}{?fields}`, into literals and variables.
import { clip } from '../model/json.js';
import { foldCase, normalizeEscapes } from './uri.js';

export interface Variable {
  readonly name: string;
  /** `{name*}`: it stands for any number of values. */
  readonly explodes: boolean;
  /** What stands between the items of a list, once it is matched. */
  readonly separator: string;
  /** `{name:3}`: the most characters that it has. */
  readonly longest: number;
}

/** Fixed text, also with its scheme and host in lower case. */
export interface Literal {
  readonly text: string;
  readonly folded: string;
}

/** The place of one variable's value, or of the `name=value` pairs of `{;a,b}`. */
export interface Slot {
  /** The characters that cannot be in it. */
  readonly stops: string;
  readonly holds: Variable | Variable[];
}

export type Part = Literal | Slot;

export interface Parsed {
  /**
   * The ways to match the part before the query: in full, then without each optional `{/a}`, `{.a}`, `{;a}` or `{#a}`.
   */
  readonly paths: readonly (readonly Part[])[];
  readonly query: readonly Variable[];
  /** The `{#a}` after the query variables. */
  readonly fragment: Variable | undefined;
}

/** How RFC 6570 expands each operator: what comes first, what comes between values, and what ends one. */
const OPERATORS: Record<string, { first: string; between: string; stops: string }> = {
  '': { first: '', between: ',', stops: '/?#' },
  '+': { first: '', between: ',', stops: '' },
  '#': { first: '#', between: ',', stops: '' },
  '/': { first: '/', between: '/', stops: '/?#' },
  '.': { first: '.', between: '.', stops: '/?#' },
  ';': { first: ';', between: ';', stops: '/?#' },
};
const MAX_PATHS = 128;
const LONGEST_TEMPLATE = 4096;

/** Throws, with the reason, if it is not an RFC 6570 template that URIs can be matched against. */
export function parseTemplate(template: string): Parsed {
  if (template.length > LONGEST_TEMPLATE) throw new Error(`it has over ${LONGEST_TEMPLATE} characters`);
  let paths: Part[][] = [[]];
  const query: Variable[] = [];
  let fragment: Variable | undefined;
  let skeleton = '';
  for (const [index, written] of template.split(/\{([^{}]*)\}/).entries()) {
    const isText = index % 2 === 0;
    if (isText && !written) continue;
    if (isText && /[{}]/.test(written)) throw new Error('a brace is not closed');
    if (fragment) throw new Error('its fragment must come last');
    if (!isText && query.length > 0 && /^#[^,]+$/.test(written)) {
      [fragment] = variablesOf(written);
      continue;
    }
    if (!isText && /^[?&]/.test(written)) {
      query.push(...variablesOf(written));
      continue;
    }
    if (query.length > 0) throw new Error('its query variables must come last');
    const text = isText ? normalizeEscapes(written) : `${/^[/#]/.exec(written) ?? ''}x`;
    skeleton += text;
    const endings = isText ? [[{ text, folded: foldCase(skeleton).slice(-text.length) }]] : expand(written);
    paths = paths.flatMap((path) => endings.map((ending) => ending.reduce(append, path))).slice(0, MAX_PATHS);
  }
  const readable = paths.filter(isReadable);
  if (readable[0] !== paths[0]) throw new Error('two variables need text between them');
  return { paths: readable, query, fragment };
}

/** What an expression can expand to, longest first. */
function expand(expression: string): Part[][] {
  const operator = /^[+#/.;]?/.exec(expression)?.[0] ?? '';
  const { first, between, stops } = OPERATORS[operator] as (typeof OPERATORS)[string];
  const variables = variablesOf(expression);
  const slots: Slot[] =
    operator === ';'
      ? [{ stops, holds: variables }]
      : variables.map((holds) => ({ stops: holds.explodes ? stops.replace(between, '') : stops, holds }));
  const whole = slots.flatMap((slot, index): Part[] => {
    const text = index === 0 ? first : between;
    return text ? [{ text, folded: text }, slot] : [slot];
  });
  return first ? [whole, ...slots.map((_, index) => whole.slice(0, -2 * (index + 1)))] : [whole];
}

function variablesOf(expression: string): Variable[] {
  const between = /^[/.]/.exec(expression)?.[0] ?? ',';
  return expression
    .replace(/^[+#/.;?&]/, '')
    .split(',')
    .map((written) => {
      const [, name, star, longest] = /^([\w.%-]+)(?:(\*)|:([1-9]\d{0,3}))?$/.exec(written) ?? [];
      const separator = star ? between : ',';
      if (name)
        return { name, explodes: star !== undefined, separator, longest: Number(longest ?? Infinity) };
      throw new Error(
        `{${clip(expression, 80)}} is not supported; use {name}, {+name}, {/name}, {.name}, {#name} or {?a,b}`,
      );
    });
}

function append(path: Part[], part: Part): Part[] {
  const last = path.at(-1);
  if (!last || !('text' in last) || !('text' in part)) return [...path, part];
  return [...path.slice(0, -1), { text: last.text + part.text, folded: last.folded + part.folded }];
}

/** Whether a URI can be split by this path. Adjacent variables are ambiguous, except as in `{host}{+path}`. */
function isReadable(path: readonly Part[]): boolean {
  return path.every((part, index) => {
    const next = path[index + 1];
    return 'text' in part || !next || 'text' in next || (part.stops.includes('/') && !next.stops);
  });
}
