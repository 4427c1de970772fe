// How `status` and `reload` word a host. Nearly all of it is others' text, so every line is escaped.
import { formatTable, formatTime, printable, type ReloadResult } from 'flowforge-mcp';
import type { RunningHost, SourceRecord } from './types.js';

export const HOW_TO_BE_FOUND: string =
  'A host is found through its store. Set `history: true` or `console: true` in its config, restart it (over HTTP, SIGHUP will do), and run this command as ' +
  'the same user, or name one `store` for both. If `store` has changed, a running host still uses the old one.';

const AUTH_CHANGED = 'The change to auth is in force all the same: a key that was removed no longer works.';

export function titleOf({ name, pid, hostname, url }: RunningHost): string {
  return printable(`${name} (pid ${pid} on ${hostname}, ${url ?? 'stdio'})`);
}

/** Each line of the text after a bar, so that none can pass for the command's own. */
export function quoted(text: string, indent: string): string[] {
  return text.split(/\r?\n/).map((line) => `${indent}| ${printable(line)}`);
}

export function reloadLines({
  ok,
  error = '',
  authChanged,
  needsRestart,
}: Omit<ReloadResult, 'time'>): string[] {
  if (!ok) return [...quoted(error, '  '), ...(authChanged ? [`  ${AUTH_CHANGED}`] : [])];
  return needsRestart.length > 0
    ? [printable(`  A change to ${needsRestart.join(', ')} needs a restart.`)]
    : [];
}

/** The hosts that `reload` has left alone, and how to reach them. */
export function skippedText(hosts: readonly RunningHost[]): string {
  return [
    `Hosts of other config files on this store: ${hosts.length}. To reload them, give --config their file, or add --all.`,
    ...hosts.map((host) => `  ${titleOf(host)}: ${printable(host.configFile ?? 'no config file')}`),
  ].join('\n');
}

export function statusText(host: RunningHost): string {
  const { version, startedAt, configFile = 'none', hasSameConfig, lastReload } = host;
  const sources = host.sources.filter(({ isBuiltIn, state }) => !isBuiltIn || state !== 'up');
  const rows = sources.map(({ name, type, state, isIdle, tools, withheld, moreWithheld = 0 }) =>
    [
      name,
      type === name ? 'plugin' : type,
      isIdle ? 'idle' : state,
      `${tools}`,
      `${withheld.length + moreWithheld}`,
    ].map(printable),
  );
  const table = formatTable([['SOURCE', 'TYPE', 'STATE', 'TOOLS', 'WITHHELD'], ...rows]);
  const outcome = lastReload && `${lastReload.ok ? 'succeeded' : 'failed'} at ${formatTime(lastReload.time)}`;
  return [
    titleOf(host),
    printable(`  Running version ${version} since ${formatTime(startedAt)}`),
    printable(`  Config: ${configFile}${hasSameConfig ? '' : ' (another config on this store)'}`),
    `  Last reload: ${outcome ?? 'none'}`,
    ...(lastReload ? reloadLines(lastReload) : []),
    '',
    table.replace(/^/gm, '  '),
    ...sources.flatMap(detailsOf),
  ].join('\n');
}

function detailsOf({
  name,
  state,
  reason,
  lastError,
  stderr,
  withheld,
  moreWithheld,
}: SourceRecord): string[] {
  const part = (heading: string, text: string) => [`    ${heading}:`, ...quoted(text, '    ')];
  const lines = [
    ...(reason ? part(`Why it is ${state}`, reason) : []),
    ...(lastError && lastError.message !== reason
      ? part(`Last error, at ${formatTime(lastError.time)}`, lastError.message)
      : []),
    // A server that has always worked has nothing to explain.
    ...(lastError && stderr.length > 0 ? part('The end of its stderr', stderr.slice(-10).join('\n')) : []),
    ...withheld.map((one) => printable(`    Withheld ${one.kind} ${one.name}: ${one.reason}`)),
    ...(moreWithheld ? [`    And ${moreWithheld} more. To see all, run: flowforge-mcp list`] : []),
  ];
  return lines.length > 0 ? ['', printable(`  ${name}`), ...lines] : [];
}
