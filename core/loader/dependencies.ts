// Reads a class's constructor dependencies from its metadata, and words the errors about them.
import { canonicalToken, Publisher } from '../authoring/host-services.js';
import type { Class, Token } from '../authoring/injection.js';
import { lineage, ownMetadata } from '../authoring/metadata.js';
import { at } from '../diagnostics/location.js';

// What type metadata gives for an interface or a primitive: no token at all.
const NOT_TOKENS = new Set<unknown>([
  undefined,
  Object,
  String,
  Number,
  Boolean,
  Array,
  Function,
  Symbol,
  Promise,
]);

/** Takes the place of an optional token that nothing provides. Its value is `undefined`. */
export const ABSENT: symbol = Symbol('absent');

/** What a class's constructor takes. tsyringe reads only a class's own metadata, so this also tries its bases. */
export function dependenciesOf(target: Class, isProvided = (_token: Token) => true): Token[] {
  for (const ancestor of lineage(target)) {
    const injected: Record<number, Token | { token: Token; isOptional?: boolean }> | undefined =
      Reflect.getOwnMetadata('injectionTokens', ancestor);
    const types: Token[] | undefined = Reflect.getOwnMetadata('design:paramtypes', ancestor);
    // No constructor of its own, or one that only passes on `...args`.
    if (!injected && ancestor.length === 0 && types?.length !== 0) continue;
    const count = Math.max(ancestor.length, ...Object.keys(injected ?? {}).map((index) => Number(index) + 1));
    return Array.from({ length: count }, (_, index) => {
      const written = injected?.[index];
      const token = (typeof written === 'object' ? written.token : written) ?? types?.[index];
      const isOptional = typeof written === 'object' && written.isOptional;
      if (token && !NOT_TOKENS.has(token))
        return isOptional && !isProvided(canonicalToken(token)) ? ABSENT : canonicalToken(token);
      const fix = written
        ? 'is injected with an undefined token. Its files probably import each other: move what both need into a third.'
        : 'has no token. Put @inject(…) before it.';
      throw new Error(`${describeClass(target)}: constructor parameter ${index + 1} ${fix}`);
    });
  }
  return [];
}

export function isService(token: Token): token is Class {
  return ownMetadata(token)?.role?.kind === 'service';
}

export function nameOf(token: Token): string {
  return typeof token === 'function' ? token.name : typeof token === 'string' ? `"${token}"` : String(token);
}

export function describeClass(token: Token): string {
  return `${nameOf(token)}${at(ownMetadata(token)?.role?.trace)}`;
}

export function circular(chain: readonly Token[]): Error {
  return new Error(
    `Circular dependency: ${chain.map(nameOf).join(' → ')}. Move what they share into a service of its own.`,
  );
}

export function missing(token: Token, dependent: Token | undefined): Error {
  return new Error(
    `${dependent ? describeClass(dependent) : 'The plugin'} needs ${nameOf(token)}, which nothing provides. ${howToProvide(token)}`,
  );
}

function howToProvide(token: Token): string {
  if (token === Publisher) return "List the service that publishes in definePlugin's `sources`.";
  return typeof token === 'function'
    ? `Mark ${token.name} with @Service(), add a provider for it, or name the plugin that exports it in dependsOn.`
    : 'Add a provider for it, or name the plugin that exports it in dependsOn.';
}
