import { isObject } from '../model/json.js';
import { LONG_SECRET } from '../secrets/encodings.js';
import { isSecretName } from '../secrets/recognize.js';
import { Secrets } from '../secrets/secrets.js';

const DEEPEST_OPTION = 4;

export interface PluginSecrets {
  /** What the plugin injects. The host masks these in all that it sends to clients. */
  readonly secrets: Secrets;
  /** Those, and its options that have a secret's name. A plugin may mean to return one, but never to log it. */
  readonly unlogged: Secrets;
}

/** The secrets that a plugin starts with. `isForeign`: it hands its options on to code that others wrote. */
export function secretsOf(options: unknown, isForeign: boolean): PluginSecrets {
  const secrets = new Secrets();
  const unlogged = secrets.child();
  const texts = textsIn(options, '', DEEPEST_OPTION);
  for (const [name, text] of texts) if (isSecretName(name)) unlogged.addNamed({ [name]: text });
  // In `X-Shop: ${SHOP_TOKEN}`, only the variable's name tells.
  for (const [name, value = ''] of texts.length > 0 ? Object.entries(process.env) : []) {
    const isGiven = value.length >= LONG_SECRET && texts.some(([, text]) => text.includes(value));
    if (isGiven && !/^(OLD)?PWD$/.test(name) && isSecretName(name, 'setting') && !/^[a-z]+$/.test(value))
      (isForeign ? secrets : unlogged).add(value);
  }
  return { secrets, unlogged };
}

function textsIn(value: unknown, name: string, depth: number): [name: string, text: string][] {
  if (typeof value === 'string') return [[name, value]];
  if (depth === 0) return [];
  if (Array.isArray(value)) return value.flatMap((item) => textsIn(item, name, depth - 1));
  return isObject(value) ? Object.entries(value).flatMap(([key, item]) => textsIn(item, key, depth - 1)) : [];
}
