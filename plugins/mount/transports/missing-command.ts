// Says what to do about a command that cannot be started.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';

const COMES_WITH: ReadonlyMap<string, string> = new Map([
  ['uv', 'uv (https://docs.astral.sh/uv/)'],
  ['uvx', 'uv (https://docs.astral.sh/uv/)'],
  ['npx', 'Node.js with npm'],
]);
const ENDINGS = process.platform === 'win32' ? ['.exe', '.cmd'] : [''];

/** `path` is the PATH on which the command was looked for. */
export function howToStart(command: string, path = ''): string {
  if (/^[\w.-]+ /.test(command)) return 'No shell reads it, so put its arguments in "args"';
  const found = /^[\w.-]+$/.test(command) ? findOffPath(command, path) : undefined;
  if (found)
    return (
      `It is at ${found}, which is not on its PATH: a desktop app does not read your shell's profile. ` +
      `Write that path in "command", or set PATH in "env"`
    );
  const provider = COMES_WITH.get(command);
  return provider
    ? `Install ${provider}. If it is installed, put it on the PATH or write its whole path in "command"`
    : 'Check that it is installed, executable and on the PATH';
}

/** Looks where installers put programs. What it finds is only named, never run. */
function findOffPath(command: string, path: string): string | undefined {
  const ofUser = ['.local', '.cargo', '.bun'].map((folder) => join(homedir(), folder, 'bin'));
  return [...ofUser, dirname(process.execPath), '/opt/homebrew/bin', '/usr/local/bin']
    .filter((folder) => !path.split(delimiter).includes(folder))
    .flatMap((folder) => ENDINGS.map((ending) => join(folder, command + ending)))
    .find((file) => existsSync(file));
}
