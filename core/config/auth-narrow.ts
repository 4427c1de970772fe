// Takes from the `auth` in force what another config no longer has, for a reload that is slow or refused.
import { textsIn } from '../model/json.js';
import { type AuthConfig, type AuthOf, keysOf } from './auth.js';
import { flag } from './fields.js';

type Entry = AuthOf<'api-key' | 'jwt' | 'oauth' | 'oidc' | 'plugin'>;

/** Drops each API key and each plugin's method that is not in `written`, even if that is no valid `auth`. */
export function withoutRevoked(auth: AuthConfig, written: unknown): AuthConfig {
  const secrets = new Set(textsIn(written).map(([, text]) => text.trim()));
  return mapEntries(withOnlyPluginsOf(auth, written), (entry) =>
    entry.type === 'api-key' && keysOf(entry).some(({ secret }) => !secrets.has(secret))
      ? { ...entry, keys: keysOf(entry).filter(({ secret }) => secrets.has(secret)) }
      : entry,
  );
}

/** Drops managed keys, `oidc` and `plugin` entries unless `written` has them too. */
export function withOnlyPluginsOf(auth: AuthConfig, written: unknown): AuthConfig {
  const others: Record<string, unknown>[] = [written].flat().map(Object);
  const has = (type: string, field: string, value: string) =>
    others.some((other) => other.type === type && String(other[field]).trim() === value);
  return mapEntries(auth, (entry) => {
    if (
      entry.type === 'api-key' &&
      entry.managed &&
      !others.some(({ managed }) => flag.safeParse(managed).data)
    )
      return { ...entry, managed: false };
    if (entry.type === 'oidc' && !has('oidc', 'issuer', entry.issuer)) return nobody('Authorization');
    if (entry.type === 'plugin' && !has('plugin', 'name', entry.name)) return nobody(entry.header);
    return entry;
  });
}

/** An entry that accepts nothing. Without any entry, everyone would be let in. */
function nobody(header: string): Entry {
  return { type: 'api-key', keys: [], header };
}

function mapEntries(auth: AuthConfig, change: (entry: Entry) => Entry): AuthConfig {
  if (Array.isArray(auth)) return auth.map(change);
  return auth.type === 'none' ? auth : change(auth);
}
