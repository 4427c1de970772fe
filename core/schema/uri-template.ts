/** How RFC 6570 expands each operator: what comes first, what comes between values, and what ends one. */
const OPERATORS: Record<string, { first: string; between: string; stops: string }> = {
  '': { first: '', between: ',', stops: '/?#' },
  '+': { first: '', between: ',', stops: '' },
  '#': { first: '#', between: ',', stops: '' },
  '/': { first: '/', between: '/', stops: '/?#' },
  '.': { first: '.', between: '.', stops: '/?#' },
};

type Part = { readonly literal: string } | { readonly variable: string; readonly stops: string };
type Variable = [name: string, encoded: string];

/**
 * Matches URIs against an RFC 6570 template. The SDK's matcher wants every query variable, in order,
 * and decodes nothing.
 */
export class UriTemplate {
  readonly variables: readonly string[];
  readonly literalLength: number;
  private readonly path: Part[] = [];
  /** The path without its last `{/a}`, `{.a}` or `{#a}`, which expand to nothing when unset. Longest first. */
  private shorterPaths: Part[][] = [];
  private readonly query: string[] = [];
  /** How many query pairs are written out in the path, as in `?a=1{&b}`. */
  private readonly fixedPairs: number;

  constructor(template: string) {
    for (const [index, text] of template.split(/\{([^{}]*)\}/).entries()) {
      if (index % 2 === 1) this.addExpression(text);
      else if (text) this.addText(text);
    }
    this.variables = [
      ...this.path.flatMap((part) => ('variable' in part ? part.variable : [])),
      ...this.query,
    ];
    this.literalLength = template.replace(/\{.*?\}/g, '').length;
    this.fixedPairs =
      template
        .replace(/\{.*?\}/g, '')
        .split('?')[1]
        ?.split('&').length ?? 0;
  }

  /** The variables that the URI gives, still percent-encoded. */
  match(uri: string): Variable[] | undefined {
    const mark = this.query.length > 0 ? uri.indexOf('?') : -1;
    if (mark < 0) return this.matchPath(uri);
    const pairs = uri.slice(mark + 1).split('&');
    const fixed = this.fixedPairs > 0 ? `?${pairs.splice(0, this.fixedPairs).join('&')}` : '';
    const found = this.matchPath(uri.slice(0, mark) + fixed);
    if (!found) return undefined;
    const given = pairs.filter(Boolean).map(splitPair);
    return given.every(([name]) => this.query.includes(name)) ? [...found, ...given] : undefined;
  }

  private addText(text: string): void {
    if (/[{}]/.test(text)) throw new Error('a brace is not closed');
    if (this.query.length > 0) throw new Error('its query variables must come last');
    this.shorterPaths = [];
    this.path.push({ literal: text });
  }

  private addExpression(expression: string): void {
    const [, operator = '', list] = /^([+#/.?&]?)([\w.-]+(?:,[\w.-]+)*)$/.exec(expression) ?? [];
    if (!list)
      throw new Error(
        `{${expression}} is not supported; use {name}, {+name}, {/name}, {.name}, {#name} or {?a,b}`,
      );
    const form = OPERATORS[operator];
    if (!form) {
      this.query.push(...list.split(','));
      return;
    }
    if (this.query.length > 0) throw new Error('its query variables must come last');
    for (const [index, variable] of list.split(',').entries()) {
      const literal = index === 0 ? form.first : form.between;
      const previous = this.path.at(-1);
      if (!literal && previous && 'variable' in previous)
        throw new Error('two variables need text between them');
      if (form.first) this.shorterPaths.unshift([...this.path]);
      if (literal && previous && 'literal' in previous)
        this.path.splice(-1, 1, { literal: previous.literal + literal });
      else if (literal) this.path.push({ literal });
      this.path.push({ variable, stops: form.stops });
    }
  }

  private matchPath(uri: string): Variable[] | undefined {
    let found = matchParts(this.path, uri);
    for (const path of this.shorterPaths) found ??= matchParts(path, uri);
    return found;
  }
}

// No backtracking, so that a long URI costs no more than its length.
function matchParts(parts: readonly Part[], uri: string): Variable[] | undefined {
  const found: Variable[] = [];
  let position = 0;
  for (const [index, part] of parts.entries()) {
    if ('literal' in part) {
      if (!uri.startsWith(part.literal, position)) return undefined;
      position += part.literal.length;
      continue;
    }
    const next = parts[index + 1];
    // A variable that may hold slashes, like the last one, takes all that the rest can spare.
    const end =
      part.stops && next && 'literal' in next && index + 2 < parts.length
        ? uri.indexOf(next.literal, position + 1)
        : latestStart(parts.slice(index + 1), uri);
    const value = uri.slice(position, end);
    if (end <= position || [...part.stops].some((stop) => value.includes(stop))) return undefined;
    found.push([part.variable, value]);
    position = end;
  }
  return position === uri.length ? found : undefined;
}

/** The last place where these parts could begin and still fit into the URI. */
function latestStart(parts: readonly Part[], uri: string): number {
  return parts.reduceRight(
    (end, part) => ('literal' in part ? uri.lastIndexOf(part.literal, end - part.literal.length) : end - 1),
    uri.length,
  );
}

function splitPair(pair: string): Variable {
  const equals = pair.indexOf('=');
  return equals < 0 ? [pair, ''] : [pair.slice(0, equals), pair.slice(equals + 1)];
}
