// What `GET /console/api/session` answers. The web app imports these types too.

export type Right = 'read' | 'payloads' | 'admin';

/** `key` is a key or token in a header, and `cookie` a session of the sign-in plugin. */
export type SignedInWith = 'key' | 'cookie' | 'link';

export interface Session {
  /** The config's `name`. */
  readonly hostName: string;
  /** The person's email or name, a key's name, or the system user for a link. */
  readonly name: string;
  readonly signedInWith: SignedInWith;
  /** For a cookie: what each POST must send as `X-CSRF-Token`. */
  readonly csrf?: string;
  readonly can: Readonly<Record<Right, boolean>>;
  /** What the config has turned on. */
  readonly has: Readonly<Record<'auth' | 'approvals' | 'keys' | 'blocks' | 'account', boolean>>;
}

/** How someone can sign in. Each 401 has it as `signIn`. */
export interface SignInWays {
  /** With a one-time link, since the host has no `auth`. */
  readonly link: boolean;
  readonly key: boolean;
  /** The identity provider's host name, and the host's public address, where that sign-in happens. */
  readonly provider?: { readonly host: string; readonly baseUrl: string };
}
