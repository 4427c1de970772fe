/** How RFC 6570 expands each operator: what comes first, what comes between values, and what ends one. */
const OPERATORS: Record<string, { first: string; between: string; stops: string }> = {
  '': { first: '', between: ',', stops: '/?#' },
  '+': { first: '', between: ',', stops: '' },
  '#': { first: '#', between: ',', stops: '' },
  '/': { first: '/', between: '/', stops: '/?#' },
  '.': { first: '.', between: '.', stops: '/?#' },
};

type Part = { readonly literal: string } | { readonly variable: string; readonly stops: string };

/**
 * Matches URIs against an RFC 6570 template. The SDK's matcher wants every query variable, in order,
 * and decodes nothing.
 */
export class UriTemplate {
  readonly variables: readonly string[];
  private readonly path: Part[] = [];
  private readonly query: string[] = [];

  constructor(template: string) {
    template.split(/\{([^{}]*)\}/).forEach((text, index) => {
      if (index % 2 === 1) this.addExpression(text);
      else if (/[{}]/.test(text)) throw new Error('a brace is not closed');
      else if (text && this.query.length > 0) throw new Error('its query variables must come last');
      else if (text) this.path.push({ literal: text });
    });
    this.variables = [
      ...this.path.flatMap((part) => ('variable' in part ? part.variable : [])),
      ...this.query,
    ];
  }

  /** The variables that the URI gives, still percent-encoded. */
  match(uri: string): [name: string, encoded: string][] | undefined {
    const fixedQuery = this.path.some((part) => 'literal' in part && part.literal.includes('?'));
    const mark = this.query.length > 0 ? uri.indexOf(fixedQuery ? '&' : '?') : -1;
    const found = this.matchPath(mark < 0 ? uri : uri.slice(0, mark));
    if (!found || mark < 0) return found;
    const pairs = uri
      .slice(mark + 1)
      .split('&')
      .filter(Boolean)
      .map(splitPair);
    return pairs.every(([name]) => this.query.includes(name)) ? [...found, ...pairs] : undefined;
  }

  private addExpression(expression: string): void {
    const [, operator = '', list] = /^([+#/.?&]?)([\w.-]+(?:,[\w.-]+)*)$/.exec(expression) ?? [];
    if (!list)
      throw new Error(
        `{${expression}} is not supported; use {name}, {+name}, {/name}, {.name}, {#name} or {?a,b}`,
      );
    const form = OPERATORS[operator];
    if (form && this.query.length > 0) throw new Error('its query variables must come last');
    list.split(',').forEach((variable, index) => {
      if (!form) return void this.query.push(variable);
      const literal = index === 0 ? form.first : form.between;
      const previous = this.path.at(-1);
      if (!literal && previous && 'variable' in previous)
        throw new Error('two variables need text between them');
      if (literal && previous && 'literal' in previous)
        this.path.splice(-1, 1, { literal: previous.literal + literal });
      else if (literal) this.path.push({ literal });
      this.path.push({ variable, stops: form.stops });
    });
  }

  // One pass with no backtracking, so that a long URI costs no more than its length.
  private matchPath(uri: string): [string, string][] | undefined {
    const found: [string, string][] = [];
    let position = 0;
    for (const [index, part] of this.path.entries()) {
      if ('literal' in part) {
        if (!uri.startsWith(part.literal, position)) return undefined;
        position += part.literal.length;
        continue;
      }
      const next = this.path[index + 1];
      const following = next && 'literal' in next ? next.literal : '';
      const isLast = index + 2 >= this.path.length;
      const end = isLast ? uri.length - following.length : uri.indexOf(following, position + 1);
      const value = uri.slice(position, end);
      if (end <= position || [...part.stops].some((stop) => value.includes(stop))) return undefined;
      found.push([part.variable, value]);
      position = end;
    }
    return position === uri.length ? found : undefined;
  }
}

function splitPair(pair: string): [string, string] {
  const equals = pair.indexOf('=');
  return equals < 0 ? [pair, ''] : [pair.slice(0, equals), pair.slice(equals + 1)];
}
