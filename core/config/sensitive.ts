const SECRET = /(secret|pass(word|wd|phrase)?|pwd|token|key|credential|auth(orization)?|bearer|cookie)s?$/i;
const HEADER = /headers?$|^H$/i;
const ADDRESS = /(url|uri|dsn|endpoint|connection.?string|^issuer|^audience|^authorizationServer|^spec)s?$/i;
// Their keys are the user's to choose, and so say nothing.
const MAP = /(header|secret|credential|token|key|password|url)s$|^query$/i;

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
  return (
    names.some((name) => name && [SECRET, HEADER, ADDRESS].some((kind) => kind.test(name))) ||
    MAP.test(path.at(-2) ?? '') ||
    (text.includes('://') && !/\s/.test(text))
  );
}
