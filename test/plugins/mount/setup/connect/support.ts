// A project and a home folder, in which `connect` runs.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { parse } from 'yaml';
import { runInProcess } from '../../../../cli/in-process.js';
import { project } from '../../../../support/process.js';

export const CONFIG = 'flowforge.config.yaml';
const PLACES =
  'XDG_CONFIG_HOME APPDATA LOCALAPPDATA CLAUDE_CONFIG_DIR CODEX_HOME GEMINI_CLI_HOME CLINE_DIR CLINE_DATA_DIR CLINE_MCP_SETTINGS_PATH';

export const variable = (inside: string) => `\${${inside}}`;

/** The home folder is `home` in the project. A file that is not text is written as JSON. */
export function laptop(files: Record<string, string | object> = {}, env: Record<string, string> = {}) {
  const texts = Object.entries(files).map(([name, one]) => [
    name,
    typeof one === 'string' ? one : JSON.stringify(one, null, 2),
  ]);
  const cwd = project(Object.fromEntries(texts));
  const home = join(cwd, 'home');
  for (const name of PLACES.split(' ')) vi.stubEnv(name, undefined);
  for (const [name, value] of Object.entries({
    HOME: home,
    USERPROFILE: home,
    XDG_DATA_HOME: project(),
    ...env,
  }))
    vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  const read = (name: string) => readFileSync(join(cwd, name), 'utf8');
  return {
    cwd,
    read,
    data: (name: string) => parse(read(name)),
    mode: (name: string) => statSync(join(cwd, name)).mode & 0o777,
    /** Every file, with its text. */
    all: () =>
      Object.fromEntries(
        readdirSync(cwd, { recursive: true, encoding: 'utf8' })
          .filter((name) => statSync(join(cwd, name)).isFile())
          .map((name) => [name, read(name)]),
      ),
    connect: (line: string, ...more: string[]) =>
      runInProcess(['connect', ...line.split(' '), ...more], { cwd }),
  };
}
