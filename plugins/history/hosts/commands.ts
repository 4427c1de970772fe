// The commands `status` and `reload`.
import {
  Command,
  type CommandContext,
  formatTime,
  inject,
  printableJson,
  type ReloadResult,
  usageError,
} from 'flowforge-mcp';
import { Hosts } from './hosts.js';
import { HOW_TO_BE_FOUND, quoted, reloadLines, skippedText, statusText, titleOf } from './text.js';
import type { HostAnswer } from './types.js';

const REFRESH_MS = 2500;
const TIMEOUT_SECONDS = 60;
const MAX_TIMEOUT_SECONDS = 3600;

const toJson = (value: object) => printableJson(JSON.stringify(value, null, 2));

@Command({
  name: 'status',
  description: 'Show the running hosts: their sources, what is withheld, and the last reload.',
  flags: { '--json': 'print them as JSON' },
})
export class Status {
  constructor(@inject(Hosts) private readonly hosts: Hosts) {}

  async run({ input, print, tell }: CommandContext<{ json?: boolean }>): Promise<void> {
    // A host that does not answer in time, or a store that this user may only read, leaves the last record.
    const answers = await this.hosts
      .ask(await this.hosts.find(), 'refresh', null, REFRESH_MS)
      .catch(() => []);
    const hosts = await this.hosts.running();
    for (const host of hosts)
      if (answers.some((one) => one.host.id === host.id && one.error !== undefined))
        tell(`${titleOf(host)} did not answer, and is shown as it was at ${formatTime(host.seenAt)}.`);
    if (input.json) print(toJson({ hosts: hosts.map(({ isSelf, ...host }) => host) }));
    else if (hosts.length > 0) print(hosts.map(statusText).join('\n\n'));
    if (hosts.length === 0) tell(`No running host was found. ${HOW_TO_BE_FOUND}`);
  }
}

@Command({
  name: 'reload',
  description: 'Reload every running host of this config, and exit 1 unless all succeed.',
  flags: {
    '--all': 'also the hosts of other configs on this store',
    '--timeout <seconds>': `how long to wait for them (default: ${TIMEOUT_SECONDS})`,
    '--json': 'print the results as JSON',
  },
})
export class Reload {
  constructor(@inject(Hosts) private readonly hosts: Hosts) {}

  async run(ctx: CommandContext<{ all?: boolean; timeout?: string; json?: boolean }>): Promise<number> {
    const { all, timeout = TIMEOUT_SECONDS, json } = ctx.input;
    const seconds = Number(timeout);
    if (!(seconds > 0 && seconds <= MAX_TIMEOUT_SECONDS))
      throw usageError(`--timeout is a number of seconds, above 0 and up to ${MAX_TIMEOUT_SECONDS}.`);
    const running = await this.hosts.find();
    const wanted = running.filter(({ hasSameConfig }) => all || hasSameConfig);
    const answers = await this.hosts.ask(wanted, 'reload', null, seconds * 1000);
    const results = answers.map(resultOf);
    const failed = results.filter(({ ok }) => !ok).length;

    if (json) ctx.print(toJson({ hosts: results }));
    else for (const answer of answers) ctx.print(answerText(answer));
    const authChanged = results.some((result) => result.authChanged) || undefined;
    if (wanted.length > 0)
      ctx.audit({ hosts: wanted.length, failed, authChanged }, failed > 0 ? 'error' : 'ok');
    const skipped = running.filter((host) => !wanted.includes(host));
    if (wanted.length === 0) {
      const advice =
        skipped.length > 0 ? 'A host reloads only the file that it was started with.' : HOW_TO_BE_FOUND;
      ctx.tell(`No running host of this config was found, so nothing was reloaded. ${advice}`);
    }
    if (skipped.length > 0) ctx.tell(skippedText(skipped));
    return wanted.length === 0 || failed > 0 ? 1 : 0;
  }
}

function resultOf({ host: { id, name, hostname, pid, transport, url }, value, error }: HostAnswer) {
  const result: Omit<ReloadResult, 'time'> =
    error === undefined ? (value as ReloadResult) : { ok: false, error, needsRestart: [] };
  return { id, name, hostname, pid, transport, url, ...result };
}

function answerText(answer: HostAnswer): string {
  const title = titleOf(answer.host);
  if (answer.error !== undefined) return [`${title}: no result`, ...quoted(answer.error, '  ')].join('\n');
  const result = resultOf(answer);
  const outcome = result.ok ? 'reloaded' : 'failed, so the last good version keeps serving';
  return [`${title}: ${outcome}`, ...reloadLines(result)].join('\n');
}
