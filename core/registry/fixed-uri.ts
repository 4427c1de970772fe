// Applies the operator's `fixed` values to resource templates.
import type { Context } from '../model/context.js';
import type { Entry } from '../model/entry.js';
import { CODES, Failure } from '../model/outcome.js';
import { type Fixed, fixedTexts, folded } from './fixed.js';

const PAIR = /[?&;]([^?&;=#/]+)(?:=([^&;#]*))?/g;
const DOT_SEGMENT = /(?:^|[/\\])\.\.(?:[/\\?#]|$)/;

/** Enforces `fixed` on the URIs of a resource template. Fixing the arguments is not enough: a handler may read `ctx.uri`. */
export class FixedUri {
  private readonly values: ReadonlyMap<string, string>;

  constructor(
    private readonly template: NonNullable<Entry['template']>,
    fixed: readonly Fixed[],
  ) {
    this.values = new Map(fixedTexts(fixed).filter(([name]) => template.variables.includes(name)));
  }

  /** Whether this URI fits the template, but gives a fixed variable another value or none. */
  excludes(uri: string): boolean {
    return this.template.match(uri) !== undefined && this.resolve(uri) !== uri;
  }

  /** Wraps the entry so that it reads and subscribes to only URIs that have the fixed values. */
  guard(entry: Entry): Entry {
    const { input, handle, subscribe } = entry;
    const resolve = (uri: string) => {
      const resolved = this.resolve(uri);
      if (resolved instanceof Failure) throw resolved;
      return resolved;
    };
    return {
      ...entry,
      input: {
        ...input,
        // A URI cannot leave out a variable of its path, so it may repeat the operator's value.
        check: (sent, depth) =>
          input.check(
            Object.fromEntries(Object.entries(sent).filter(([name, text]) => this.values.get(name) !== text)),
            depth,
          ),
      },
      handle: (args, ctx, headers) => handle(args, withUri(ctx, resolve(String(ctx.uri))), headers),
      subscribe(one) {
        const uri = resolve(one.uri);
        return subscribe?.({ ...one, uri });
      },
    };
  }

  /** Adds the fixed query variables that the URI leaves out. Refuses a URI that has another value for one. */
  private resolve(uri: string): string | Failure {
    const given = new Map(this.template.match(uri));
    const pairs = [...uri.matchAll(PAIR)].map(([, name = '', text = '']) => ({ name: decoded(name), text }));
    const missing: string[] = [];
    for (const [name, value] of this.values) {
      const isInQuery = this.template.queryVariables.includes(name);
      // A server may take the first or the last of two pairs, ignore letter case, or resolve `..`.
      const repeats = pairs.filter((pair) => folded(pair.name) === folded(name)).map(({ text }) => text);
      const own = given.get(name);
      const isOther = [...repeats, own].some((text) => text !== undefined && decoded(text) !== value);
      if (isOther || (!isInQuery && (own === undefined || DOT_SEGMENT.test(decoded(uri))))) {
        const message = `${name}: the operator has set this, and the URI must not name another.`;
        return new Failure('invalid_arguments', message, { code: CODES.invalidParams });
      }
      if (own === undefined) missing.push(`${name}=${encodeURIComponent(value)}`);
    }
    if (missing.length === 0) return uri;
    return uri.replace(/^[^#]*/, (start) => `${start}${start.includes('?') ? '&' : '?'}${missing.join('&')}`);
  }
}

function decoded(text: string): string {
  return text.replace(/(?:%[\da-f]{2})+/gi, (bytes) =>
    Buffer.from(bytes.replaceAll('%', ''), 'hex').toString(),
  );
}

function withUri(ctx: Context, uri: string): Context {
  if (uri === ctx.uri) return ctx;
  return new Proxy(ctx, { get: (target, key) => (key === 'uri' ? uri : Reflect.get(target, key)) });
}
