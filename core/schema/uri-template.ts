// Parses an RFC 6570 URI template, and matches URIs against it.
import type { JsonObject } from '../model/json.js';
import { foldCase, normalizeEscapes, type Specific } from './uri.js';
import {
  type Literal,
  type Parsed,
  type Part,
  parseTemplate,
  type Slot,
  type Variable,
} from './uri-template-parser.js';
import { readVariable } from './uri-values.js';

type Found = [name: string, encoded: string][];

// One URI is tried against every template in turn, and normalizing a long one is costly.
const normalized = memoizeLast(normalizeEscapes);
const caseless = memoizeLast(foldCase);

/**
 * Matches URIs against an RFC 6570 template. The SDK's matcher wants every query variable, in order,
 * and compares URIs as text.
 */
export class UriTemplate implements Specific {
  readonly variables: readonly string[];
  readonly queryVariables: readonly string[];
  readonly literalLength: number;
  readonly wildcards: number;
  private readonly parsed: Parsed;
  private readonly byName: ReadonlyMap<string, Variable>;
  /** How many query pairs are written out in the path, as in `?a=1{&b}`. */
  private readonly fixedPairs: number;

  constructor(template: string) {
    this.parsed = parseTemplate(template);
    const slots = this.parsed.paths[0]?.filter((part) => 'holds' in part) ?? [];
    const literals = normalizeEscapes(template.replace(/\{.*?\}/g, ''));
    const { query, fragment } = this.parsed;
    const variables = [...slots.flatMap(({ holds }) => holds), ...query, ...(fragment ? [fragment] : [])];
    this.byName = new Map(variables.map((variable) => [variable.name, variable]));
    this.variables = [...this.byName.keys()];
    this.queryVariables = query.map(({ name }) => name);
    this.literalLength = literals.length;
    this.wildcards = slots.filter(({ stops }) => !stops.includes('/')).length;
    this.fixedPairs = literals.split('?')[1]?.split('&').length ?? 0;
  }

  /** The variables that the URI gives, still percent-encoded. A list comes as one text. */
  match(written: string): Found | undefined {
    const uri = normalized(written);
    const { query, fragment } = this.parsed;
    const mark = query.length > 0 ? uri.indexOf('?') : -1;
    // Without a query, a `#` is for the path's own variables to take or refuse.
    const hash = fragment || mark >= 0 ? uri.indexOf('#', fragment ? 0 : mark) : -1;
    if (hash < 0) return this.matchWithQuery(uri);
    const found = this.matchWithQuery(uri.slice(0, hash));
    const value = uri.slice(hash + 1);
    if (!found || !fragment || !value) return found;
    return fits(fragment, value) ? [...found, [fragment.name, value]] : undefined;
  }

  decode(name: string, encoded: string, input: JsonObject): unknown {
    const variable = this.byName.get(name);
    return variable ? readVariable(variable, encoded, input) : decodeURIComponent(encoded);
  }

  private matchWithQuery(uri: string): Found | undefined {
    const mark = this.parsed.query.length > 0 ? uri.indexOf('?') : -1;
    if (mark < 0) return this.matchPath(uri);
    const query = uri.slice(mark + 1);
    const fixed = this.fixedPairs > 0 ? `?${query.split('&', this.fixedPairs).join('&')}` : '';
    const found = this.matchPath(uri.slice(0, mark) + fixed);
    const given = found && readPairs(query.split('&').slice(this.fixedPairs), this.parsed.query);
    return given && [...found, ...given];
  }

  private matchPath(uri: string): Found | undefined {
    const folded = caseless(uri);
    let found: Found | undefined;
    for (const path of this.parsed.paths) {
      // Try the original case too: in `x://{+path}.TXT`, the template does not show where the caseless host ends.
      found ??= matchParts(path, uri, uri, 'text') ?? matchParts(path, uri, folded, 'folded');
    }
    return found;
  }
}

/** Looks for literals in `searched`, and takes values from `uri`. It never backtracks, so a long URI is cheap. */
function matchParts(
  parts: readonly Part[],
  uri: string,
  searched: string,
  spelling: keyof Literal,
): Found | undefined {
  /** The last place where the parts from `index` on could begin and still fit. */
  const latestStart = (index: number) =>
    parts
      .slice(index)
      .reduceRight(
        (end, part) =>
          'text' in part ? searched.lastIndexOf(part[spelling], end - part.text.length) : end - 1,
        uri.length,
      );
  const endOf = ({ stops }: Slot, index: number, start: number) => {
    const next = parts[index + 1];
    if (next && 'holds' in next) return start + uri.slice(start).search(/[/?#]/);
    // The last variable, and any that may hold slashes, is greedy: it leaves only enough for the parts after it.
    const isGreedy = !stops.includes('/') || !next || index + 2 === parts.length;
    return isGreedy ? latestStart(index + 1) : searched.indexOf(next[spelling], start + 1);
  };

  const found: Found = [];
  let position = 0;
  for (const [index, part] of parts.entries()) {
    if ('text' in part) {
      if (!searched.startsWith(part[spelling], position)) return undefined;
      position += part.text.length;
      continue;
    }
    const end = endOf(part, index, position);
    const given = end > position && readSlot(part, uri.slice(position, end));
    if (!given) return undefined;
    found.push(...given);
    position = end;
  }
  return position === uri.length ? found : undefined;
}

function readSlot({ stops, holds }: Slot, value: string): Found | undefined {
  if ([...stops].some((stop) => value.includes(stop))) return undefined;
  if (Array.isArray(holds)) return readPairs(value.split(';'), holds);
  return fits(holds, value) ? [[holds.name, value]] : undefined;
}

/** A variable takes every pair of its name, and an exploded one also those that no variable is named for. */
function readPairs(pairs: readonly string[], variables: readonly Variable[]): Found | undefined {
  const found = new Map<string, string>();
  for (const pair of pairs.filter(Boolean)) {
    const [name = ''] = pair.split('=', 1);
    const named = variables.find((variable) => variable.name === name);
    const variable = named ?? variables.find(({ explodes }) => explodes);
    const value = named ? pair.slice(name.length + 1) : pair;
    if (!variable || !fits(variable, value)) return undefined;
    const earlier = found.get(variable.name);
    found.set(variable.name, earlier === undefined ? value : `${earlier},${value}`);
  }
  return [...found];
}

function fits({ longest }: Variable, encoded: string): boolean {
  // Counts characters, not bytes: in UTF-8, %80 to %BF are continuation bytes.
  return encoded.length <= longest || encoded.replace(/%[89AB].|(%)../g, '$1').length <= longest;
}

function memoizeLast(respell: (text: string) => string): (text: string) => string {
  let last = { text: '', respelled: '' };
  return (text) => {
    if (text !== last.text) last = { text, respelled: respell(text) };
    return last.respelled;
  };
}
