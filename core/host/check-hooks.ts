// Runs the plugins' `check` hooks, for the command `check`.
import { alternativesOf } from '../config/tool-filter.js';
import { guardMatcher } from '../config/tool-guard.js';
import { didYouMean } from '../diagnostics/suggest.js';
import type { Entry } from '../model/entry.js';
import type { Finding } from '../model/finding.js';
import { sharedFrozenCopy } from '../model/frozen.js';
import { type CheckedTool, type CheckRequest, joinExtensions } from '../model/hooks.js';
import type { Supervisor } from './supervisor.js';

/** A hook that cannot start, or that throws, becomes a failure of its plugin. */
export async function runCheckHooks({ livePlugins, registry }: Supervisor): Promise<Finding[]> {
  const tools = [
    ...registry.snapshot.servedPlugins.flatMap(({ entries }) => entries),
    ...livePlugins.flatMap(({ instance }) => instance?.extensions.metaTools ?? []),
  ]
    .filter(({ kind, standsIn }) => kind === 'tool' && !standsIn)
    .map(toCheckedTool);
  const names = tools.map(({ listing }) => listing.name);
  const isComplete = (glob: string) => registry.guards.isComplete(glob);
  const request: CheckRequest = {
    tools: Object.freeze(tools),
    isComplete,
    unmatched: (globs) =>
      globs
        .flatMap(alternativesOf)
        .filter((glob) => isComplete(glob) && !tools.some(guardMatcher([glob])))
        .map((glob) => ({ glob, hint: didYouMean(glob, names) })),
  };
  const findings: Finding[] = [];
  for (const plugin of livePlugins) {
    const { instance } = plugin;
    if (!instance) continue;
    try {
      await instance.startHooks('check');
      for (const { run } of joinExtensions([instance.extensions]).hooks.check)
        findings.push(...((await run(request)) ?? []));
    } catch (error) {
      plugin.failures.push(`Its check hook failed: ${instance.secrets.unlogged.mask(String(error))}`);
    }
  }
  return findings;
}

function toCheckedTool({ listing, original, owner, formerName, isMeta = false }: Entry): CheckedTool {
  return sharedFrozenCopy({
    listing,
    plugin: owner.name,
    formerName,
    isMeta,
    inputSchema: original.inputSchema ?? {},
  });
}
