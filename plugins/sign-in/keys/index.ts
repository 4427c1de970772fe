// The keys plugin: API keys that commands add and revoke while hosts run (`auth.managed`).
import {
  type CallerInfo,
  definePlugin,
  Hook,
  type Identity,
  inject,
  onePerHost,
  type Plugin,
  type Store,
} from 'flowforge-mcp';
import { AddKey, ListKeys, RevokeKey } from './commands.js';
import { identityOf, KeyList } from './key-list.js';
import { optionsSchema } from './options.js';
import { type KeyRequest, type ManagedKey, ManagedKeys } from './service.js';
import { keyTables, looksLikeKey, selectKeys, stateOf } from './table.js';

export type { KeyRequest, ManagedKey, ManagedKeys };

@Hook('authenticate')
class IdentifyKey {
  constructor(@inject(KeyList) private readonly keys: KeyList) {}

  run(credential: string): Promise<Identity> | undefined {
    return looksLikeKey(credential) ? this.keys.identify(credential) : undefined;
  }
}

/** A task or a nested call shows no key, so it is judged by its caller. */
@Hook('admit')
class RefuseEndedKey {
  constructor(@inject(KeyList) private readonly keys: KeyList) {}

  run({ tokenInfo }: CallerInfo): void {
    if (tokenInfo) this.keys.refuseEnded(tokenInfo);
  }
}

export { isManagedIssuer } from './key-list.js';

/** For the host's `list --as` and `Inventory`: the scopes of each active key, by its name. */
export async function scopesOfKeys(store: Store): Promise<Map<string, readonly string[]>> {
  const active = (await keyTables(store).read((db) => selectKeys(db))).filter(
    (key) => stateOf(key) === 'active',
  );
  return new Map(active.map((key) => [key.name, identityOf(key).scopes]));
}

/** For a dry run: whether the key with this `iss` has been revoked or has expired. */
export async function hasEnded(store: Store, issuer: string): Promise<boolean> {
  const keys = await keyTables(store).read((db) => selectKeys(db));
  return !keys.some((key) => identityOf(key).iss === issuer && stateOf(key) === 'active');
}

const plugin: Plugin = definePlugin({
  name: 'keys',
  options: optionsSchema,
  providers: [
    onePerHost(KeyList, (store, log) => new KeyList(store, log)),
    ManagedKeys,
    { token: 'sign-in:keys', useFactory: (resolve) => resolve(ManagedKeys) },
  ],
  exports: ['sign-in:keys'],
  hooks: [IdentifyKey, RefuseEndedKey],
  commands: [AddKey, ListKeys, RevokeKey],
});

export default plugin;
