// Applies the operator's `fixed` values to resource templates.
import { isToolError } from '../authoring/errors.js';
import type { CallerInfo, Context } from '../model/context.js';
import type { Entry } from '../model/entry.js';
import { CODES, Failure } from '../model/outcome.js';
import { type Fixed, fixedByCaller, fixedTexts, folded, isPersonal } from './fixed.js';

const PAIR = /[?&;]([^?&;=#/]+)(?:=([^&;#]*))?/g;
const DOT_SEGMENT = /(?:^|[/\\])\.\.(?:[/\\?#]|$)/;

type Values = ReadonlyMap<string, string>;

/** Enforces `fixed` on the URIs of a resource template. Fixing the arguments is not enough: a handler may read `ctx.uri`. */
export class FixedUri {
  private readonly fixedFor: ReturnType<typeof fixedByCaller>;
  /** Those that are the same for all callers. */
  private readonly shared: Values;
  private readonly isPersonal: boolean;

  constructor(
    private readonly template: NonNullable<Entry['template']>,
    fixed: readonly Fixed[],
  ) {
    const inUri = fixed.filter(([[name = '']]) => template.variables.includes(name));
    this.fixedFor = fixedByCaller(inUri);
    this.shared = new Map(fixedTexts(fixedByCaller(inUri.filter((one) => !isPersonal(one)))()));
    this.isPersonal = inUri.some(isPersonal);
  }

  /** Whether this URI fits the template, but gives a fixed variable another value or none. */
  excludes(uri: string): boolean {
    return this.template.match(uri) !== undefined && this.resolve(uri, this.shared) !== uri;
  }

  /** Wraps the entry so that it reads and subscribes to only URIs that have the fixed values. */
  guard(entry: Entry): Entry {
    const { input, handle, subscribe } = entry;
    return {
      ...entry,
      input: {
        ...input,
        check: (sent, depth, _, caller) => {
          const values = this.valuesFor(caller);
          // A URI cannot leave out a variable of its path, so it may repeat the operator's value.
          const others = Object.entries(sent).filter(([name, text]) => values.get(name) !== text);
          return input.check(Object.fromEntries(others), depth, undefined, caller);
        },
      },
      handle: (args, ctx, headers) => handle(args, withUri(ctx, this.uriFor(ctx, String(ctx.uri))), headers),
      subscribe: (one) => {
        const uri = this.uriFor(one, one.uri);
        return subscribe?.({ ...one, uri });
      },
    };
  }

  /** A server may also list each person's URI. Such an entry is in no list, and only that person can use it. */
  guardListed(entry: Entry): Entry {
    const { uri } = entry.listing;
    if (!this.isPersonal || uri === undefined || !this.template.match(uri)) return entry;
    // With `covers`, an unlisted resource is not taken for an App's page.
    return {
      ...this.guard(entry),
      covers: entry.covers ?? (() => false),
      input: entry.input,
      unlisted: true,
    };
  }

  private valuesFor(caller: CallerInfo | undefined): Values {
    try {
      return new Map(fixedTexts(this.fixedFor(caller)));
    } catch (error) {
      // Only this kind of failure keeps a subscriber from being told of changes.
      throw isToolError(error) ? refusal(error.message) : error;
    }
  }

  private uriFor(caller: CallerInfo, uri: string): string {
    const resolved = this.resolve(uri, this.valuesFor(caller));
    if (resolved instanceof Failure) throw resolved;
    return resolved;
  }

  /** Adds the fixed query variables that the URI leaves out. Refuses a URI that has another value for one. */
  private resolve(uri: string, values: Values): string | Failure {
    const given = new Map(this.template.match(uri));
    const pairs = [...uri.matchAll(PAIR)].map(([, name = '', text = '']) => ({ name: decoded(name), text }));
    const missing: string[] = [];
    for (const [name, value] of values) {
      const isInQuery = this.template.queryVariables.includes(name);
      // A server may take the first or the last of two pairs, ignore letter case, or resolve `..`.
      const repeats = pairs.filter((pair) => folded(pair.name) === folded(name)).map(({ text }) => text);
      const own = given.get(name);
      const isOther = [...repeats, own].some((text) => text !== undefined && decoded(text) !== value);
      if (isOther || (!isInQuery && (own === undefined || DOT_SEGMENT.test(decoded(uri)))))
        return refusal(`${name}: the operator has set this, and the URI must not name another.`);
      if (own === undefined) missing.push(`${name}=${encodeURIComponent(value)}`);
    }
    if (missing.length === 0) return uri;
    return uri.replace(/^[^#]*/, (start) => `${start}${start.includes('?') ? '&' : '?'}${missing.join('&')}`);
  }
}

function refusal(message: string): Failure {
  return new Failure('invalid_arguments', message, { code: CODES.invalidParams });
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
