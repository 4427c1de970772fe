// Tries an entry before it is added.
import { mkdirSync, rmdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { type EditableConfig, StartupError, type TriedPlugin, usageError } from 'flowforge-mcp';
import { fieldsOf, type Json } from '../../json.js';
import type { Section } from '../entries.js';
import { secretsOf } from '../secrets.js';
import { reportOf } from './report.js';

const FIRST_NOTICE_MS = 3000;
const NOTICE_MS = 15_000;

export interface NewEntry {
  readonly name: string;
  readonly section: Section;
  readonly entry: Json;
}

/** Gives what the server has, or `undefined` if it first wants a sign-in. If it does not work, this throws. */
export async function tryEntry(
  config: EditableConfig,
  { name, section, entry }: NewEntry,
  tell: (text: string) => void,
): Promise<string | undefined> {
  const secrets = await secretsOf(entry);
  const mask = (text: string) => secrets.mask(text);
  const started = Date.now();
  const notice = () => {
    tell(`Waiting for ${name} to start (${Math.round((Date.now() - started) / 1000)} s).`);
    timer = setTimeout(notice, NOTICE_MS);
  };
  // The mount plugin itself tells of a command that is slow, with its last line of stderr.
  let timer = entry.command ? undefined : setTimeout(notice, FIRST_NOTICE_MS);
  try {
    const [tried] = await inFolder(dirname(config.file), () => config.try({ [section]: { [name]: entry } }));
    if (!tried) throw usageError('It is this host itself.');
    if (!tried.failure) return reportOf(tried, mask);
    if (await wantsSignIn(tried)) return undefined;
    throw new StartupError('plugin', forCommandLine(tried.failure), { id: 'plugin-start-failed' });
  } catch (error) {
    if (!(error instanceof StartupError)) throw error;
    const hint = error.id === 'variable-unset' ? ` For a plain \${, type $\${.` : '';
    error.message = `${name} was not added: ${mask(error.message)}${hint}`;
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

const isUnauthorized = (failure = ''): boolean => failure.includes('flowforge-mcp login');

async function wantsSignIn({ name, options, failure }: TriedPlugin): Promise<boolean> {
  if (!fieldsOf(options).url || !isUnauthorized(failure)) return false;
  return (await import('../../oauth/login.js')).asksForOAuth(name, options).catch(() => false);
}

/** The host's advice is for an entry in a file. It suggests `login` for any HTTP 401, but this server has no OAuth. */
function forCommandLine(failure: string): string {
  return failure
    .replace(
      /Sign in with: flowforge-mcp login \S+/,
      'Give it a valid key, as in --header "Authorization: Bearer KEY".',
    )
    .replace('in `specHeaders`', 'in --spec-header "Name: value"')
    .replace('put its arguments in "args"', 'type it without the quotes');
}

/** A command starts in the config's folder, so a missing one is made for that time. */
async function inFolder<T>(folder: string, work: () => Promise<T>): Promise<T> {
  const first = mkdirSync(folder, { recursive: true });
  try {
    return await work();
  } finally {
    try {
      for (let made = folder; first && made.length >= first.length; made = dirname(made)) rmdirSync(made);
    } catch {
      // The server has put something there.
    }
  }
}
