import { resolve } from 'node:path';
import { readTextFile } from 'flowforge-mcp';
import { trailFor } from '../itself.js';
import { causeOf, NoAnswer } from '../no-answer.js';
import type { Target } from './carrier.js';
import { parseEnvFile } from './env-file.js';

const POSIX = 'HOME LANG LC_ALL LOGNAME PATH SHELL TERM TMPDIR TZ USER';
const WINDOWS =
  'APPDATA COMSPEC HOMEDRIVE HOMEPATH LOCALAPPDATA PATH PATHEXT PROCESSOR_ARCHITECTURE PROGRAMDATA PROGRAMFILES ' +
  'SYSTEMDRIVE SYSTEMROOT TEMP TMP USERNAME USERPROFILE WINDIR';
const INHERITED = (process.platform === 'win32' ? WINDOWS : POSIX).split(' ');

/** What a child is given: enough to find programs and a home, and what its entry declares. */
export function environmentOf({ options, folder, secrets }: Target): NodeJS.ProcessEnv {
  const declared = { ...(options.envFile && readEnvFile(resolve(folder, options.envFile))), ...options.env };
  secrets.addNamed(declared);
  return {
    ...Object.fromEntries(INHERITED.map((name) => [name, process.env[name]])),
    ...declared,
    ...trailFor(options, folder),
  };
}

function readEnvFile(file: string): Record<string, string> {
  try {
    return parseEnvFile(readTextFile(file));
  } catch (error) {
    throw new NoAnswer('unreachable', `its envFile ${file} cannot be read (${causeOf(error)})`);
  }
}
