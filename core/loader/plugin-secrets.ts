import type { Logger } from 'pino';
import type { PluginEntry } from '../config/plugin-entry.js';
import { textsIn } from '../model/json.js';
import { LONG_SECRET } from '../secrets/encodings.js';
import { maskingLog } from '../secrets/log.js';
import { isSecretName, isSecretSetting } from '../secrets/recognize.js';
import { Secrets } from '../secrets/secrets.js';

/** The secrets of one plugin, starting with those that the operator has given it. */
export class PluginSecrets {
  /** What the plugin injects. The host masks these in all that it sends to clients. */
  readonly unsent = new Secrets();
  /** Those, and its options that have a secret's name. A plugin may mean to return one, but never to log it. */
  readonly unlogged: Secrets = this.unsent.forLog();
  /** One of the two above: the set that takes the secrets found in `fixed` values and environment variables. */
  private readonly given: Secrets;

  /** A foreign plugin passes its settings to code that others wrote, which may echo them to a client. */
  constructor(options: unknown, isForeign: boolean) {
    this.given = isForeign ? this.unsent : this.unlogged;
    this.add(textsIn(options), this.unlogged);
  }

  /** Adds the `fixed` values that are secrets. */
  addFixed({ overrides }: PluginEntry): void {
    this.add(
      Object.values(overrides).flatMap(({ fixed }) => textsIn(fixed)),
      this.given,
    );
  }

  masking(log: Logger): Logger {
    return maskingLog(log, () => this.unlogged);
  }

  private add(texts: readonly [name: string, text: string][], byName: Secrets): void {
    for (const [name, text] of texts) if (isSecretName(name)) byName.addNamed({ [name]: text });
    // In `X-Shop: ${SHOP_TOKEN}`, only the variable's name shows that the value is a secret.
    for (const [name, value = ''] of texts.length > 0 ? Object.entries(process.env) : []) {
      const isGiven = value.length >= LONG_SECRET && texts.some(([, text]) => text.includes(value));
      const isNamed = isGiven && !/^(OLD)?PWD$/.test(name) && isSecretName(name, 'setting');
      if (isNamed && isSecretSetting(name, value) && !/^[a-z]+$/.test(value)) this.given.add(value);
    }
  }
}
