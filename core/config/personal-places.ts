// Makes sure that `${user:NAME}` and `${caller:CLAIM}` stand only where something fills them, so none is sent as written.
import { shownPath } from '../diagnostics/explain.js';
import {
  mapPersonalTexts,
  type Placeholder,
  placeholdersIn,
  replacePlaceholders,
} from '../model/personal.js';
import { OPERATOR_KEYS } from './plugin-entry.js';

type Path = readonly string[];
type Refuse = (message: string) => Error;

const FORMS = `Write \${user:NAME} with a name of letters, digits and _, or \${caller:CLAIM}. Neither takes a default.`;
const PLACES =
  "They go in a server's headers, env or args, in an API's headers or query, and in the options of a plugin that injects " +
  `Credentials. \${caller:…} also goes in an override's fixed. For the plain text, start it with $\${.`;

/** The config with the escapes undone, but for those in `fixed` and in plugins' options, which are read later. */
export function checkConfigPlaces(written: unknown, refuse: Refuse): unknown {
  const check = (text: string, path: Path) => {
    const [top = '', , key = '', , inner] = path;
    const isEntry = ['plugins', 'mcpServers', 'apis'].includes(top) && path.length > 2;
    const isOption = top === 'plugins' ? key === 'options' : !Object.hasOwn(OPERATOR_KEYS, key);
    if (top === 'providers' || (isEntry && isOption)) return text;
    if (!isEntry || key !== 'overrides' || inner !== 'fixed') return plainText(text, path, refuse);
    if (wellFormed(text, path, refuse).every(({ kind }) => kind === 'caller')) return text;
    throw refuse(
      `${shownPath(path)}: fixed cannot take \${user:…}, as hooks and tools may show its values. ${PLACES}`,
    );
  };
  return mapPersonalTexts(written, check, (key, path) => {
    if (path[0] !== 'providers') plainText(key, path, refuse, 'They go in values, not in keys.');
  });
}

/**
 * A plugin's options with the escapes undone in each text that has no placeholder. `Credentials` must leave those
 * `literals` alone. `places` are the dotted paths that the plugin fills; without them, it may fill any.
 */
export function checkOptionPlaces(
  written: unknown,
  places: readonly string[] | undefined,
  refuse: Refuse,
): { options: unknown; literals: string[] } {
  const personal = new Set<string>();
  const isFilled = (path: Path) =>
    places?.some((place) => `${path.join('.')}.`.startsWith(`${place}.`)) ?? true;
  mapPersonalTexts(written, (text, path) => {
    if (isFilled(path) && wellFormed(text, path, refuse).length > 0) personal.add(text);
    return text;
  });
  const literals: string[] = [];
  const hint = places?.length ? `Here they go in: ${places.join(', ')}.` : PLACES;
  const options = mapPersonalTexts(written, (text, path) => {
    if (personal.has(text) && isFilled(path)) return text;
    const plain = plainText(text, path, refuse, hint);
    // Beside the very same text as a placeholder, only the escape tells the two apart.
    if (personal.has(plain)) return isFilled(path) ? text : plain;
    literals.push(plain);
    return plain;
  });
  return { options, literals };
}

function plainText(text: string, path: Path, refuse: Refuse, hint = PLACES): string {
  return replacePlaceholders(text, ({ kind }) => {
    throw refuse(`${shownPath(path)}: nothing fills \${${kind}:…} here. ${hint}`);
  });
}

function wellFormed(text: string, path: Path, refuse: Refuse): Placeholder[] {
  const found = placeholdersIn(text);
  const malformed = found.find(({ name }) => !name);
  if (malformed) throw refuse(`${shownPath(path)}: this \${${malformed.kind}:…} is malformed. ${FORMS}`);
  return found;
}
