// The `Catalog` service. It keeps no state: each method finds the snapshot and the caller from its `ctx`.
import type { Catalog, CatalogTool } from '../authoring/catalog.js';
import type { Caller } from '../model/caller.js';
import type { CallerInfo } from '../model/context.js';
import type { Entry } from '../model/entry.js';
import { frozenCopy, sharedFrozenCopy } from '../model/frozen.js';
import type { CallToolResult } from '../model/mcp.js';
import type { Snapshot } from '../model/snapshot.js';
import { within } from '../time/deadline.js';
import { RunContext } from './context.js';
import { HookedSnapshot, hookRequests } from './hooked-snapshot.js';
import { callNested, type Outer } from './nested-call.js';

/** For each `RouteContext`: the request that it stands for. */
export const routeRequests: WeakMap<CallerInfo, Outer> = new WeakMap();

const toolsBySnapshot = new WeakMap<Snapshot, readonly CatalogTool[]>();
const toolsByEntry = new WeakMap<Entry, CatalogTool>();

export const catalog: Catalog = {
  list(ctx) {
    const { snapshot, caller } = viewOf(ctx);
    return sharedFrozenCopy(
      snapshot instanceof HookedSnapshot ? snapshot.callableTools(caller) : snapshot.list('tools', caller),
    );
  },

  call(name, args, ctx, options) {
    const result = (async () => {
      const outer = outerOf(ctx);
      if (ctx instanceof RunContext) ctx.waitForAnswers();
      return (await callNested(outer, String(name), args ?? {}, options)) as CallToolResult;
    })();
    // A call that nobody awaits rejects when the outer one ends.
    result.catch(() => {});
    return result;
  },

  all(ctx, options) {
    const { snapshot: own } = viewOf(ctx);
    const snapshot = options?.everyProfile ? own.unnarrowed : own;
    const tools =
      toolsBySnapshot.get(snapshot) ??
      snapshot.servedPlugins.flatMap(({ entries }) =>
        entries.filter(({ kind, unlisted }) => kind === 'tool' && !unlisted).map(toCatalogTool),
      );
    toolsBySnapshot.set(snapshot, Object.freeze(tools));
    return tools;
  },

  async awaitStarts(ctx, ms) {
    const { host, invocation } = outerOf(ctx);
    const starts = () => host.current.startsFor(invocation().sender);
    const pending = starts().map(({ done }) => done);
    if (pending.length > 0) await within<unknown>(ms, Promise.all(pending), () => {});
    return starts().map(({ plugin }) => plugin);
  },

  hasMetaTool(name, ctx) {
    return viewOf(ctx).snapshot.get('tool', name)?.isMeta === true;
  },

  plugins(ctx) {
    return viewOf(ctx)
      .snapshot.servedPlugins.filter(({ isLeftOut }) => !isLeftOut)
      .map(({ plugin, about }) => ({ name: plugin, ...about() }));
  },
};

function toCatalogTool(entry: Entry): CatalogTool {
  const { listing, owner, formerName, standsIn, tags = [] } = entry;
  const tool =
    toolsByEntry.get(entry) ??
    Object.freeze({
      listing: sharedFrozenCopy(listing),
      plugin: owner.name,
      formerName,
      standsIn,
      tags: frozenCopy(tags),
    });
  toolsByEntry.set(entry, tool);
  return tool;
}

function viewOf(ctx: CallerInfo): { snapshot: Snapshot; caller: Caller | undefined } {
  const known = hookRequests.get(ctx);
  if (known) return known;
  const { host, invocation } = outerOf(ctx);
  const { sender } = invocation();
  return { snapshot: host.current.snapshotFor(sender), caller: sender.caller };
}

function outerOf(ctx: CallerInfo): Outer {
  const outer = ctx instanceof RunContext ? outerOfRun(ctx) : routeRequests.get(ctx);
  if (outer) return outer;
  throw new TypeError(
    'Catalog needs the very ctx that the host gave to run(), not a copy. In a hook it is call.ctx. A public route has no caller to act for.',
  );
}

function outerOfRun(ctx: RunContext): Outer {
  const run = RunContext.runOf(ctx);
  const { execution } = run;
  return {
    host: run.host,
    invocation: () => (run.execution?.latest ?? run).invocation,
    get signal() {
      return ctx.call.signal;
    },
    ask: execution && !execution.isSettled ? ctx.ask : undefined,
    hold(bytes) {
      if (!execution) return;
      execution.heldBytes += bytes;
      run.host.openCalls.grow(ctx.callerId, execution.latest.openCall.id, bytes);
    },
    addOrigins: (origins) => execution?.addOrigins(origins),
    addSecrets: (texts) => execution?.addSecrets(texts),
    onWaiting: (message) => (run.execution?.latest ?? run).emitWaiting(message),
    notify: ctx.notify,
  };
}
