// Finds the globs in profiles that match no tool.
import { type CheckRequest, type Finding, Hook, inject, OPTIONS, type ToolGuard } from 'flowforge-mcp';
import type { Options } from './options.js';

const RULE = 'profile';

/** A misspelled exclusion would leave its tool in the profile, so the host treats it as a guard. */
export function exclusionsOf(options: Options): ToolGuard[] {
  return globsIn(options, 'exclude').map(({ glob, where, users }) => ({
    rule: RULE,
    name: where,
    tools: [glob],
    withholds: users,
  }));
}

/** A misspelled `include` only leaves a tool out, so it is a warning. */
@Hook('check')
export class CheckIncludes {
  constructor(@inject(OPTIONS) private readonly options: Options) {}

  run(request: CheckRequest): Finding[] {
    return globsIn(this.options, 'include').flatMap(({ glob: written, where }) =>
      request.unmatched([written]).map(({ glob, hint }) => ({
        rule: RULE,
        severity: 'warn',
        kind: 'tool',
        tool: glob,
        message: `In ${where}, "${glob}" matches no tool.${hint}`,
        fix: 'Correct or remove it. `flowforge-mcp list` shows the names.',
      })),
    );
  }
}

/** Each glob once, however many profiles have it, since the host tries guards again whenever a server publishes. */
function globsIn(
  { profiles }: Options,
  key: 'include' | 'exclude',
): { glob: string; where: string; users: string[] }[] {
  const usersOf = new Map<string, string[]>();
  for (const [name, { tools }] of Object.entries(profiles))
    for (const glob of tools?.[key] ?? []) usersOf.set(glob, [...(usersOf.get(glob) ?? []), name]);
  usersOf.delete('*');
  return [...usersOf].map(([glob, users]) => ({
    glob,
    users,
    where: `\`tools.${key}\` of the profile "${users[0]}"${users.length > 1 ? ` and ${users.length - 1} more` : ''}`,
  }));
}
