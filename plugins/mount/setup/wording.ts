// What the commands' messages share, such as paths and commands as the user would type them.
import { shortPath } from 'flowforge-mcp';

export const HOSTS_FOLLOW = 'A running host follows at its next start or reload, or at once under --watch.';

/** A project's own copy is not on the PATH. */
const LOCAL_INSTALL = /[\\/]node_modules[\\/](\.bin[\\/])?flowforge-mcp\b/;

/** One word for the user's shell. */
export function quoted(word: string): string {
  if (/^[\w./:@,+-]+$/.test(word)) return word;
  return process.platform === 'win32'
    ? `"${word.replaceAll('"', '""')}"`
    : `'${word.replaceAll("'", `'\\''`)}'`;
}

export function commandLine(words: readonly string[]): string {
  const runner = LOCAL_INSTALL.test(process.argv[1] ?? '') ? ['npx'] : [];
  return [...runner, 'flowforge-mcp', ...words].map(quoted).join(' ');
}

/** A command to type next. It names the config if that is not the working folder's usual one. */
export function nextCommand({ file }: { readonly file: string }, ...words: string[]): string {
  const isFound = /^(?:flowforge\.config\.\w+|\.flowforgerc(?:\.\w+)?|package\.json)$/.test(shortPath(file));
  return commandLine([...words, ...(isFound ? [] : ['--config', shortPath(file)])]);
}

/** Where the secrets have gone. */
export function secretsNote(place: string, names: readonly string[]): string | undefined {
  if (names.length === 0) return undefined;
  return `${names.length === 1 ? 'Its secret is' : 'Its secrets are'} in ${shortPath(place)}, as ${names.join(', ')}.`;
}
