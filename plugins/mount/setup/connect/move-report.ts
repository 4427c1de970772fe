// Tells what `--move` did, and what is different for the servers now.
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Serving } from 'flowforge-mcp';
import { nextCommand } from '../wording.js';
import type { Client } from './clients.js';
import type { Move, Server } from './move.js';

export function reportOn(move: Move, host: Serving, client: Client): string[] {
  const { config, servers, leaving, staying, variables, fixedFolder } = move;
  if (servers.length + staying.length === 0) return ['It has no other servers to move.'];
  const folder = dirname(config);
  const next = (...words: string[]) => nextCommand({ file: config }, ...words);
  const gone = (test: (one: Server) => unknown) =>
    servers
      .filter((one) => leaving.includes(one.name) && test(one))
      .map(({ name }) => name)
      .join(', ');
  const fresh = gone((one) => !one.isPresent);
  const present = gone((one) => one.isPresent);
  const commands = gone(({ filled }) => filled.command);
  const unkeyed = gone(({ filled }) => filled.url && !filled.headers && !filled.disabled);
  const untimed = gone(({ filled }) => !filled.timeoutMs && !filled.disabled);
  const waiting = servers.map(({ name }) => name).filter((name) => !leaving.includes(name));
  const prefix = leaving[0]?.replace(/[^\w-]/g, '_');
  // A client that fills in an unset variable gives the host a value, which .env does not replace.
  const isFilledIn = host.transport === 'stdio' && client.pass?.([]).env;
  const source = isFilledIn ? "the client's environment, through the entry" : 'its environment, or from .env';
  const lines = [
    fresh && `Moved to ${config}: ${fresh}.`,
    present && `Taken out, as the config already has them: ${present}.`,
    waiting.length > 0 && `Not moved yet: ${waiting.join(', ')}. Paste the lines above, and run this again.`,
    ...staying.map(([name, why]) => `"${name}" stays in the client's file: ${why}.`),
    ...servers.map(
      ({ name, dropped }) =>
        dropped.length > 0 &&
        `Dropped from "${name}", as only the client can apply them: ${dropped.join(', ')}.`,
    ),
    prefix &&
      `Tool names gain their server's name as a prefix, as in ${prefix}_TOOL. Update the client's rules that name a tool.`,
    commands && 'A command now gets PATH, HOME and the like, and otherwise only the variables in its entry.',
    commands &&
      fixedFolder &&
      `Commands without a "cwd" now run in ${fixedFolder}, whichever project is open.`,
    variables.length > 0 && `The host reads these from ${source}: ${variables.join(', ')}.`,
    untimed &&
      'A call that reports no progress ends after limits.callMs, by default 60 s. Give a slow server "timeoutMs".',
    unkeyed &&
      `The client's sign-ins are not moved. If one is needed (${unkeyed}), run: ${next('login', 'NAME')}`,
    fresh && existsSync(join(folder, 'flowforge.lock.json')) && `To accept their tools, run: ${next('lock')}`,
    fresh &&
      host.transport === 'http' &&
      'Reload the host, unless it has --watch. All of its callers get these servers, unless you give them scopes.',
  ];
  return lines.filter((line): line is string => Boolean(line));
}
