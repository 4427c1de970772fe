// Implements the `Credentials` service of one plugin. It fills in claims, and asks the `credential` hooks for the rest.
import type { CallerTokens, Credentials, FillOptions, TokenOptions } from '../authoring/credentials.js';
import { ToolError } from '../authoring/errors.js';
import { asHeaderBytes, claimOf, fillText, requireCaller } from '../config/personal-values.js';
import type { CallerInfo, Context } from '../model/context.js';
import type { CredentialNeed, OAuthTarget } from '../model/credentials.js';
import { frozenCopy } from '../model/frozen.js';
import type { HookMethods } from '../model/hooks.js';
import { canonicalJson } from '../model/json.js';
import { mapPersonalTexts, type Placeholder, placeholdersIn } from '../model/personal.js';
import { RecentSecrets } from '../secrets/recent.js';

/** A plugin may make up names while it runs. */
const MAX_NEEDS = 100;

/** What the service needs of the host as it is now. A plugin's instance may outlast a reload, which replaces hooks. */
export interface CredentialHost {
  hooks(): readonly { readonly run: HookMethods['credential'] }[];
  needs(caller: CallerInfo): readonly CredentialNeed[];
  bearerToken(caller: CallerInfo): string | undefined;
}

export class PluginCredentials implements Credentials {
  /** What it has lately given out. */
  readonly recent = new RecentSecrets();
  /** What this plugin needs of each caller, each once. */
  private readonly declared = new Map<string, CredentialNeed>();

  constructor(
    private readonly plugin: string,
    options: unknown,
    /** The texts in the options that only look as if they had a placeholder. */
    private readonly literals: readonly string[],
    private readonly host: CredentialHost | undefined,
  ) {
    for (const { kind, name } of this.placeholdersIn(options))
      if (kind === 'user') this.declare({ kind: 'secret', plugin, name });
  }

  get ownNeeds(): CredentialNeed[] {
    return [...this.declared.values()];
  }

  isPersonal(value: unknown): boolean {
    return this.mapTexts(value, () => undefined) !== value;
  }

  async fill<T>(value: T, caller: CallerInfo, { as = 'text', ...options }: FillOptions = {}): Promise<T> {
    const found = this.placeholdersIn(value);
    if (found.some(({ name }) => !name))
      throw new TypeError('Credentials.fill was given a malformed placeholder.');
    const secrets = new Map<string, string>();
    const valueFor = ({ kind, name }: Placeholder) =>
      kind === 'user' ? secrets.get(name) : claimOf(caller, name);
    const placeOf = ([key = '']: readonly string[]) => (typeof as === 'string' ? as : (as[key] ?? 'text'));
    const filled = () => this.mapTexts(value, (text, path) => fillText(text, placeOf(path), valueFor));
    const names = new Set(found.flatMap(({ kind, name }) => (kind === 'user' ? name : [])));
    // Claims first: nobody is asked for a secret for a call that would be refused anyway.
    if (names.size > 0) filled();
    for (const name of names)
      secrets.set(
        name,
        await this.ask(this.declare({ kind: 'secret', plugin: this.plugin, name }), caller, options),
      );
    return filled();
  }

  oauth(target: OAuthTarget): CallerTokens {
    const need = this.declare({ kind: 'oauth', plugin: this.plugin, target });
    return { get: (caller, options = {}) => this.ask(need, caller, options) };
  }

  needs(caller: CallerInfo): readonly CredentialNeed[] {
    return this.host?.needs(caller) ?? [];
  }

  /** The placeholders in a value, apart from those that are plain text. */
  placeholdersIn(value: unknown): Placeholder[] {
    return placeholdersIn(mapPersonalTexts(value, (text) => (this.literals.includes(text) ? '' : text)));
  }

  private mapTexts<T>(value: T, change: (text: string, path: readonly string[]) => unknown): T {
    return mapPersonalTexts(value, (text, path) =>
      this.literals.includes(text) ? text : change(text, path),
    );
  }

  private declare(need: CredentialNeed): CredentialNeed {
    const frozen = frozenCopy(need);
    if (this.declared.size < MAX_NEEDS) this.declared.set(canonicalJson(need), frozen);
    return frozen;
  }

  private async ask(
    need: CredentialNeed,
    caller: CallerInfo,
    { refused, secrets, onGrant }: TokenOptions,
  ): Promise<string> {
    const known = requireCaller(caller);
    const ctx = 'ask' in caller ? (caller as Context) : undefined;
    // A route's context and a subscription have these too.
    const { secrets: own } = caller as Partial<Context>;
    const isExchange = need.kind === 'oauth' && need.target.mode === 'exchange';
    const callerToken = isExchange ? this.host?.bearerToken(caller) : undefined;
    if (callerToken) own?.add(callerToken);
    if (refused) own?.add(refused.token);
    for (const hook of this.host?.hooks() ?? []) {
      const value = await hook.run({ ...known, need, ctx, refused, callerToken, onGrant });
      if (typeof value !== 'string' || value === '') continue;
      // An upstream may echo a header's bytes as if each were a character.
      for (const form of new Set([value, asHeaderBytes(value)])) {
        for (const set of [own, secrets, this.recent]) set?.add(form);
      }
      return value;
    }
    const what = need.kind === 'secret' ? `secret ${need.name}` : 'token';
    throw new ToolError(
      `Nothing was run: "${this.plugin}" needs the caller's own ${what}, and no plugin with a credential hook has given it. Tell the operator.`,
    );
  }
}
