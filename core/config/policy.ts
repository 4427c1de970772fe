// The config keys `policies`, `approvals`, `redact` and `profiles`, and the built-in plugins that they stand for.
import { z } from 'zod';
import { PROFILE_FEATURE_KEYS } from './features.js';
import { type OptionsFrom, type PluginEntry, redactSchema } from './plugin-entry.js';

const options = z.looseObject({});
const NO_PROFILE =
  'Write its keys, such as `tools`, indented below its name, or {} for a profile with everything';

/** Each plugin checks its own options. */
export const POLICY_KEYS = {
  policies: z.array(options).optional(),
  approvals: options.optional(),
  profiles: z.record(z.string(), z.looseObject(PROFILE_FEATURE_KEYS, NO_PROFILE)).optional(),
  redact: redactSchema.optional(),
};

export type PolicyKeys = z.output<z.ZodObject<typeof POLICY_KEYS>>;

type Sections = Partial<Record<'apis' | 'mcpServers', object>>;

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
  config: PolicyKeys & Sections,
  entries: readonly PluginEntry[],
): Record<string, object | false> {
  const { policies, approvals, profiles } = config;
  return {
    'flowforge-mcp/profiles': profiles ? { profiles } : false,
    'flowforge-mcp/policy': policies?.length || approvals ? { policies, approvals } : false,
    'flowforge-mcp/redact':
      [config, ...entries].some((one) => one.redact && one.redact.length > 0) && redactOptions(config),
  };
}

/** Shaped like the config, so that a wrong rule is reported where it is written. */
function redactOptions(config: PolicyKeys & Sections): OptionsFrom {
  return (plugins) => {
    const sections = {
      plugins: Object.create(null),
      apis: Object.create(null),
      mcpServers: Object.create(null),
    };
    for (const { name, settings } of plugins) {
      const key = (['apis', 'mcpServers'] as const).find((one) => Object.hasOwn(config[one] ?? {}, name));
      const section = sections[key ?? 'plugins'];
      const [own = [], earlier] = [settings.redact, section[name]?.redact];
      // Of two plugins with one name, either may be the one that is served.
      section[name] = { redact: earlier ? [...earlier, ...(own || [])] : own || null };
    }
    const features = plugins.filter(({ settings }) => settings.isFeature).map(({ name }) => name);
    return { redact: config.redact, ...sections, features };
  };
}
