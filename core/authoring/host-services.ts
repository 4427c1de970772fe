// The services that the host gives plugins. Each abstract class is both a type and a token for `@inject`.
import type { Audience } from '../model/audience.js';
import type { Kind } from '../model/entry.js';
import type { Root } from '../model/mcp.js';
import { Secrets } from '../secrets/secrets.js';
import { Catalog } from './catalog.js';
import { Credentials } from './credentials.js';
import { HostControl, Reporter } from './host-control.js';
import type { Token } from './injection.js';
import { Inventory } from './inventory.js';
import type { Plugin } from './plugin.js';
import { SignIn } from './sign-in.js';
import { Store } from './store.js';

/** Injected to tell connected clients that something changed. */
export abstract class Notifier {
  /** Reaches the clients that subscribed to this URI. */
  abstract resourceUpdated(uri: string): void;
  abstract listChanged(list: 'tools' | 'prompts' | 'resources'): void;
}

export interface Publication
  extends Pick<Plugin, 'tools' | 'prompts' | 'resources' | 'description' | 'instructions'> {
  /** What the source has but cannot serve. It is logged, shown by `list` and reported by `check`. */
  readonly withheld?: readonly { readonly kind?: Kind; readonly name: string; readonly reason: string }[];
  /** Gives each caller only some of these entries. */
  readonly audience?: Audience<object>;
  /**
   * Marks this as a remembered listing. Before a request uses one of its entries, the host awaits this, and then looks
   * the request up again. By its end the source must have published without `refresh`. `signal` aborts when that one
   * request stops waiting. Throw a `ToolError` to tell the caller why the source could not start.
   */
  readonly refresh?: (signal: AbortSignal) => Promise<unknown>;
  /** With `refresh`: when the listing was last known to be true, in epoch milliseconds. */
  readonly listedAt?: number;
}

/**
 * Whether a source may publish a remembered listing in place of starting its server.
 * - `fresh`: no. For `check`, `lock`, `plan` and `list --fresh`.
 * - `eager`: only if its own options ask for that. For a host on HTTP.
 * - `lazy`: yes, unless its own options say no. For a host on stdio.
 * - `onCall`: yes, on any transport. For `call`.
 */
export type StartMode = 'fresh' | 'eager' | 'lazy' | 'onCall';

/** Injected into a source, to say what its plugin serves. */
export abstract class Publisher {
  /**
   * Replaces what this plugin published before. An entry that cannot be served is withheld alone. Pass the same
   * object for an entry that has not changed, and it is not compiled or checked again.
   */
  abstract publish(publication: Publication): void;
}

/** Injected to learn how the operator has set this plugin up. */
export abstract class Setup {
  /** This instance's name. */
  abstract readonly name: string;
  /** The config's folder, which its relative paths start from. */
  abstract readonly folder: string;
  /** `false` in `check`, `list` and `lock`, which start a source only to see what it publishes. */
  abstract readonly isServing: boolean;
  abstract readonly startMode: StartMode;
  /** The host's own, or in a command the one that the config names. */
  abstract readonly transport: 'stdio' | 'http';
  /** Whether tools are found by search instead of being listed. A profile may differ: see `Catalog.hasMetaTool`. */
  abstract readonly search: boolean;
  /** The headers that `ctx.headers` never has, in lower case, as they carry the host's own credentials. A reload may change them. */
  abstract readonly hiddenHeaders: readonly string[];
  abstract readonly limits: {
    readonly callMs: number;
    readonly loadMs: number;
    readonly shutdownMs: number;
    readonly resultBytes: number;
    readonly listBytes: number;
    readonly downloadBytes: number;
    readonly depth: number;
  };
  /** Aborts when the plugin stops, or fails to start. */
  abstract readonly signal: AbortSignal;
  /** Whether the entry's `tools` filter keeps a tool of this name, so that a source need not make the others. */
  abstract keeps(tool: string): boolean;
}

/** Injected to learn, outside any call, which folders the host's only client has open. */
export abstract class Roots {
  /** Whether the host serves one client, on stdio. Over HTTP there are many, and `list()` gives `undefined`. */
  abstract readonly hasOneClient: boolean;
  /** Waits until the client has connected. A client of 2026 can be asked only in a call, so for one it never settles. */
  abstract list(): Promise<Root[] | undefined>;
  /** Calls `listener` whenever the client says that they have changed, until `signal` aborts. */
  abstract onChange(listener: () => void, signal: AbortSignal): void;
}

/** Injected to learn the host's address as clients know it. Read it in a request: with `http.port: 0`, the port is known only then. */
export abstract class Site {
  /** The config's `name`. */
  abstract readonly name: string;
  /** What to put before a route's path, with any prefix of a proxy. It never comes from a request's Host header. */
  abstract readonly baseUrl: string;
  /** The MCP endpoint. */
  abstract readonly endpointUrl: string;
  /** Resolves once the host listens on its port, when its address is known. In a command or on stdio it never does. */
  abstract readonly listening: Promise<void>;
  /** Whether this URL is an MCP endpoint of the host, a profile's included, with or without a slash at its end. */
  abstract isEndpoint(url: string): boolean;
  /** The profile that is now served at this URL, if any. A token whose `aud` is that URL works only there. */
  abstract profileAt(url: string): string | undefined;
}

const BRAND = Symbol.for('flowforge.hostService');
const TOKENS: Record<string, Token> = {
  Catalog,
  Credentials,
  HostControl,
  Inventory,
  Notifier,
  Publisher,
  Reporter,
  Roots,
  Secrets,
  Setup,
  SignIn,
  Site,
  Store,
};
for (const [name, token] of Object.entries(TOKENS)) Object.defineProperty(token, BRAND, { value: name });

/** The same token for each of these services, whichever copy of this package a plugin took it from. */
export function canonicalToken<T>(token: Token<T>): Token<T> {
  if (typeof token !== 'function') return token;
  return ((Object.hasOwn(token, BRAND) && TOKENS[Reflect.get(token, BRAND)]) || token) as Token<T>;
}
