// The config keys `policies`, `approvals`, `redact` and `profiles`, and the built-in plugins that they stand for.
import { z } from 'zod';
import { PROFILE_FEATURE_KEYS } from './features.js';
import { type OptionsFrom, type PluginEntry, redactSchema } from './plugin-entry.js';

const options = z.looseObject({});

/** Each plugin checks its own options. */
export const POLICY_KEYS = {
  policies: z.array(options).optional(),
  approvals: options.optional(),
  profiles: z.record(z.string(), z.looseObject(PROFILE_FEATURE_KEYS)).optional(),
  redact: redactSchema.optional(),
};

export type PolicyKeys = z.output<z.ZodObject<typeof POLICY_KEYS>>;

/** The default store is the system user's, so an `approvals` command run as another user would read the wrong one. */
export const requireApprovalStore = z.refine<PolicyKeys & { store?: string }>(
  ({ store, policies = [] }) =>
    store !== undefined || !policies.some(({ action, mode }) => action === 'approve' && mode !== 'warn'),
  {
    path: ['store'],
    error:
      'A policy with "action: approve" needs it. Give a SQLite file\'s path, such as ./flowforge.db, or a postgres:// URL',
  },
);

/** Each plugin's options, or `false` if it is not used. */
export function policyPlugins(
  { policies, approvals, redact, profiles }: PolicyKeys,
  entries: readonly PluginEntry[],
): Record<string, object | false> {
  return {
    'flowforge-mcp/profiles': profiles ? { profiles } : false,
    'flowforge-mcp/policy': policies?.length || approvals ? { policies, approvals } : false,
    'flowforge-mcp/redact':
      [{ redact }, ...entries].some((one) => one.redact && one.redact.length > 0) && redactOptions(redact),
  };
}

function redactOptions(redact: PolicyKeys['redact']): OptionsFrom {
  return (plugins) => {
    const entries = new Map<string, unknown[] | null>();
    for (const { name, settings } of plugins) {
      const [own = [], earlier] = [settings.redact, entries.get(name)];
      // Of two plugins with one name, either may be the one that is served.
      entries.set(name, earlier ? [...earlier, ...(own || [])] : own || null);
    }
    const features = plugins.filter(({ settings }) => settings.isFeature).map(({ name }) => name);
    return { redact, entries: Object.fromEntries(entries), features };
  };
}
