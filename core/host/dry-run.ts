// Judges calls against a config with the host's own lookup, scopes and check of arguments, and runs none of them.
import type { Logger } from 'pino';
import { type GuardDigests, guardDigests } from '../audit/guard-digests.js';
import { callerAgain, type DryCaller, lackOf } from '../auth/past-caller.js';
import { methodsOf } from '../config/auth.js';
import type { Config } from '../config/schema.js';
import { extensionsOf } from '../loader/loaded-plugin.js';
import type {
  DryCall,
  DryRequest,
  DryRun,
  DryTarget,
  DryVerdict,
  PastCaller,
  Refusal,
  Undecided,
} from '../model/dry-run.js';
import { frozenCopy, sharedFrozenCopy } from '../model/frozen.js';
import type { Hooks } from '../model/hooks.js';
import { Failure } from '../model/outcome.js';
import { placeholdersIn } from '../model/personal.js';
import type { Target } from '../model/snapshot.js';
import { checkInput } from '../pipeline/arguments.js';
import { asArguments } from '../pipeline/plugin-arguments.js';
import { schemaDigestOf } from '../schema/schema-digest.js';
import type { Stores } from '../store/index.js';
import { MissingTools } from './missing-tools.js';
import { EndpointSnapshots, type Endpoints, endpointsOf } from './profiles.js';
import { Supervisor } from './supervisor.js';
import { offlineEnvironment } from './survey.js';

/** The only hooks that are started. None of them may change anything. */
const STARTED = ['profiles', 'activeIn', 'redirect', 'dryRun'] as const;
const GUARDS = ['beforeCall', 'beforeRun', 'admit'];

export class DryHost implements DryRun {
  readonly unasked: readonly string[];
  private readonly endpoints: Endpoints;
  private readonly snapshots: EndpointSnapshots;
  private readonly hasAuth: boolean;
  private readonly guardDigests: GuardDigests;
  private readonly callers = new WeakMap<PastCaller, DryCaller | Refusal | Undecided>();

  /** Starts the sources, as `check` does. It fails where `serve` would for a mistake in the config or a plugin. */
  static async start(config: Config, log: Logger, stores: Stores): Promise<DryHost> {
    const supervisor = await Supervisor.start(config, offlineEnvironment(config, log, stores), 'lock');
    try {
      supervisor.registry.lock.assertPresent();
      for (const { instance } of supervisor.livePlugins)
        for (const name of STARTED) await instance?.startHooks(name);
      return new DryHost(supervisor, await MissingTools.of(supervisor), config, stores);
    } catch (error) {
      await supervisor.stop();
      throw error;
    }
  }

  private constructor(
    private readonly supervisor: Supervisor,
    private readonly missing: MissingTools,
    private readonly config: Config,
    private readonly stores: Stores,
  ) {
    const { livePlugins, registry } = supervisor;
    this.hasAuth = methodsOf(config.auth).length > 0;
    const extensions = extensionsOf(livePlugins);
    this.endpoints = endpointsOf(extensions, config);
    this.guardDigests = guardDigests(extensions.guards);
    this.snapshots = new EndpointSnapshots(registry.snapshot, this.endpoints, config);
    this.unasked = supervisor.plugins.flatMap((plugin) => {
      const kinds = plugin.instance?.extensions.hooks.map(({ name }) => name) ?? [];
      const isAsked = plugin.settings.isFeature || (kinds.includes('dryRun') && supervisor.isLive(plugin));
      return !isAsked && kinds.some((kind) => GUARDS.includes(kind)) ? plugin.name : [];
    });
  }

  async find(request: DryRequest): Promise<Refusal | Undecided | DryTarget> {
    const { name, args, profile } = request;
    const caller = await this.callerOf(request);
    if (caller && !('id' in caller)) return caller;
    const endpoint = this.endpoints.get(profile);
    if (!endpoint) return { effect: 'not_found', reason: `There is no profile "${profile}".` };
    const barred = lackOf(caller, endpoint.scopes, `the profile "${profile}"`);
    if (barred) return barred;
    const found = this.snapshots
      .snapshotFor({ caller, profile })
      .find('tools/call', { name, arguments: args }, caller);
    if (found instanceof Failure && found.kind !== 'not_found')
      return { effect: 'invalid_arguments', reason: found.message };
    if (found instanceof Failure || found.isStandIn) return this.missing.explain(request, caller);
    return (
      lackOf(caller, found.entry.scopes, 'the tool') ??
      this.targetOf(found, request, caller, endpoint.extensions.hooks)
    );
  }

  stop(): Promise<void> {
    return this.supervisor.stop();
  }

  private async callerOf({ caller: past }: DryRequest): Promise<DryCaller | Refusal | Undecided | undefined> {
    if (!past || !this.hasAuth) return undefined;
    if (past === 'anonymous')
      return { effect: 'forbidden', reason: 'The call had no credentials, and `auth` needs some.' };
    const caller = this.callers.get(past) ?? (await callerAgain(this.config.auth, past, this.stores));
    this.callers.set(past, caller);
    return caller;
  }

  private targetOf(
    { entry, args }: Target,
    request: DryRequest,
    caller: DryCaller | undefined,
    hooks: Hooks,
  ): DryTarget {
    const { listing, original, input, owner, formerName, isMeta = false, standsIn } = entry;
    const { limits } = this.config;
    const hasUnknownScopes = caller?.unknownClaim !== undefined;
    const ctx = Object.freeze({
      callerId: caller?.id,
      tokenInfo: caller?.tokenInfo,
      profile: request.profile,
    });
    const tool = {
      name: listing.name,
      listing: sharedFrozenCopy(listing),
      plugin: owner.name,
      formerName,
      isMeta,
      standsIn,
    };
    return {
      schema: sharedFrozenCopy(original.inputSchema ?? input.advertised),
      schemaDigest: schemaDigestOf(entry),
      // Scopes that are not known may have changed any verdict.
      guardDigests: hasUnknownScopes ? new Map() : this.guardDigests(entry),
      ctx,
      fixed: (input.fixed ?? []).map(([path, value]) => ({
        path,
        claims: placeholdersIn(value).map(({ name }) => name),
      })),
      redirected: args === request.args ? undefined : args,
      async check(given) {
        const sent = asArguments(listing.name, given, limits.depth);
        return sent instanceof Failure ? { problems: [sent.message] } : checkInput(entry, sent, limits, ctx);
      },
      judge(checked, given) {
        const unknown = { ...given, scopes: hasUnknownScopes };
        return verdictOf(hooks, Object.freeze({ ...tool, args: frozenCopy(checked), ctx, unknown }));
      },
    };
  }
}

async function verdictOf({ dryRun }: Hooks, call: DryCall): Promise<DryVerdict> {
  const verdicts: DryVerdict[] = [];
  for (const { run } of dryRun) {
    const verdict = (await run(call)) ?? {};
    if (verdict.refusal?.effect === 'denied') return { refusal: verdict.refusal };
    verdicts.push(verdict);
  }
  return {
    refusal: verdicts.find(({ refusal }) => refusal)?.refusal,
    needs: verdicts.flatMap(({ needs = [] }) => needs),
  };
}
