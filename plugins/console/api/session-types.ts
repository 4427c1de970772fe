// What `GET /console/api/session` answers. The web app imports these types too.

export type Right = 'read' | 'payloads' | 'admin';

export interface Session {
  /** The config's `name`. */
  readonly hostName: string;
  /** The person's email or name, a key's name, or the system user for a link. */
  readonly name: string;
  readonly can: Readonly<Record<Right, boolean>>;
  /** What the config has turned on. */
  readonly has: Readonly<Record<'auth' | 'approvals' | 'keys' | 'blocks' | 'account', boolean>>;
}
