// Decides where in a config an unknown placeholder is an error, and not only a warning.
import { isSecretName } from '../secrets/recognize.js';

const HEADER = /headers?$|^H$/i;
const ADDRESS = /(url|uri|dsn|endpoint|connection.?string|^issuer|^audience|^authorizationServer|^spec)s?$/i;

const isSensitiveName = (name = '') =>
  isSecretName(name.replace(/s$/, ''), 'setting') ||
  isSecretName(name, 'setting') ||
  HEADER.test(name) ||
  ADDRESS.test(name);

/**
 * Whether the text at a path of the config is a secret, a header or a URL. The options of plugins are not known
 * yet, so this goes by names. `previous` is the item before it in a list, such as a command's flag.
 */
export function isSensitive(path: readonly string[], text: string, previous?: unknown): boolean {
  // An override's `params` holds descriptions, under the names of parameters.
  if (path.at(-4) === 'overrides' && path.at(-2) === 'params') return false;
  const names = [
    path.findLast((step) => !/^\d+$/.test(step)),
    /^--?([\w-]+)$/.exec(typeof previous === 'string' ? previous : '')?.[1],
    /^([\w-]+)=/.exec(text)?.[1],
  ];
  // The keys of a map such as `headers` are the user's to choose, and so say nothing.
  const holder = path.at(-2) ?? '';
  return (
    names.some(isSensitiveName) ||
    holder === 'query' ||
    (holder.endsWith('s') && isSensitiveName(holder)) ||
    (text.includes('://') && !/\s/.test(text))
  );
}
