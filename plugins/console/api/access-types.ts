// The JSON of the Access page's routes. Times are in ISO 8601.

export interface KeyView {
  readonly name: string;
  readonly state: 'active' | 'expired' | 'revoked';
  readonly scopes: readonly string[];
  readonly owner: string | null;
  readonly createdAt: string | null;
  readonly expiresAt: string | null;
  readonly lastUsedAt: string | null;
}

export interface NewKey extends KeyView {
  readonly secret: string;
}

export interface BlockView {
  readonly caller: string;
  readonly blockedAt: string;
}

/** A list is missing if the config has not turned it on. */
export interface AccessView {
  readonly keys?: readonly KeyView[];
  /** The names of the keys that are written in the config. */
  readonly configKeys?: readonly string[];
  readonly blocks?: readonly BlockView[];
}
