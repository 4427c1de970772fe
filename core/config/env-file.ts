// Parses `.env` files, and sets the variables of the one beside the config.
import { dirname, join } from 'node:path';
import { shortPath } from '../diagnostics/location.js';
import { noteEnvFile } from '../loader/import.js';
import { readTextFile, whyUnreadable } from '../model/files.js';
import { isFile } from './file.js';
import { configMistake } from './parse.js';

// `util.parseEnv` is not used: it joins an indented comment, a line of spaces or an empty value to the next line.
const ASSIGNMENT =
  /^[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*=(?:[ \t]*(["'`])((?:\\\2|(?!\2)[\s\S])*)\2[ \t]*(?:#.*)?$|(.*))/gm;

/** The variables in a `.env` file. `warn` hears of the lines that set none, by number, since they may hold secrets. */
export function parseEnvFile(written: string, warn?: (problem: string) => void): Record<string, string> {
  const text = written.replace(/\r\n?/g, '\n');
  const others = text.replace(ASSIGNMENT, (one) => one.replace(/[^\n]+/g, '')).split('\n');
  const skipped = others.flatMap((line, at) => (/^\s*[^\s#]/.test(line) ? at + 1 : []));
  const more = skipped.length > 1 ? `, and ${skipped.length - 1} more,` : '';
  if (skipped.length > 0)
    warn?.(`line ${skipped[0]}${more} set${more ? '' : 's'} nothing. Write NAME=value.`);
  const assignments = text.matchAll(ASSIGNMENT);
  return Object.fromEntries(
    Array.from(assignments, ([, name, quote, quoted = '', bare]) => {
      if (bare !== undefined) return [name, bare.replace(/\s#.*/, '').trim()];
      return [name, quote === '"' ? quoted.replaceAll('\\n', '\n').replaceAll('\\"', '"') : quoted];
    }),
  );
}

/** These have been read by the time that the file is found. A reload must not follow FLOWFORGE_CONFIG to another config. */
const READ_EARLIER = /^(?:FLOWFORGE_CONFIG|NODE_(?:OPTIONS|EXTRA_CA_CERTS|USE_SYSTEM_CA))$/;

/** What the file in force has set. */
const loaded = new Map<string, string>();

/** The process's variables, without those that come from `.env`. */
export function realEnvironment(): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(process.env).filter(([name, text]) => loaded.get(name) !== text));
}

/**
 * Sets each unset variable from the `.env` beside a config, in place of those of the file that was loaded before, and
 * gives warnings. With no config there is no file: a client may start the host in anyone's folder.
 */
export function loadEnvFile(config: string | undefined): string[] {
  const file = config && join(dirname(config), '.env');
  const warnings: string[] = [];
  const warn = (problem: string) => warnings.push(`In .env, ${problem}`);
  let variables: Record<string, string>;
  try {
    if (file) noteEnvFile(file);
    // A Python virtual environment is often a folder of this name.
    variables = file && isFile(file) ? parseEnvFile(readTextFile(file), warn) : {};
  } catch (error) {
    const problem = whyUnreadable(error, 'Check its permissions.');
    // systemd and Docker often read the file as root, and pass its variables to a host that may not.
    if ((error as NodeJS.ErrnoException).code === 'EACCES') return [`${shortPath(`${file}`)} ${problem}`];
    throw configMistake({ file }, 'env-file-unreadable', `It ${problem}`);
  }
  for (const [name, text] of loaded) if (process.env[name] === text) delete process.env[name];
  loaded.clear();
  // `https_proxy` in the file would beat `HTTPS_PROXY` in the environment.
  const spellings = (name: string) =>
    /_proxy$/i.test(name) ? [name.toLowerCase(), name.toUpperCase()] : [name];
  const unset = Object.entries(variables).filter(
    ([name]) => !spellings(name).some((one) => Object.hasOwn(process.env, one)),
  );
  for (const [name, text] of unset) {
    if (READ_EARLIER.test(name))
      warnings.push(
        `${name} in .env is ignored, as it is needed before that file is read. Set it in the environment.`,
      );
    else {
      process.env[name] = text;
      loaded.set(name, text);
    }
  }
  return warnings;
}
