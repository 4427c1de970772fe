// Finds the tool that `call` is for, and starts only what that takes.
import { once } from 'node:events';
import type { Engine } from '../host/engine.js';
import { OnDemand } from '../host/on-demand.js';
import { type Entry, rememberedOf } from '../model/entry.js';
import type { JsonObject } from '../model/json.js';
import type { Progress } from '../model/mcp.js';
import { Failure } from '../model/outcome.js';
import { notRun } from '../pipeline/refresh.js';

interface Waiting {
  readonly signal: AbortSignal;
  onprogress?(progress: Progress): void;
}

/** The tool by its fresh listing, since that types the arguments and says whether it is a task. Or why its server cannot start. */
export async function toolToCall(
  engine: Engine,
  params: { readonly name: string; readonly arguments: JsonObject },
  { signal, onprogress }: Waiting,
): Promise<Entry | Failure | undefined> {
  const { supervisor, endpoints } = engine.current;
  const onDemand = new OnDemand(
    supervisor,
    endpoints.get(engine.profile)?.mayInclude,
    (message) => signal.aborted || onprogress?.({ progress: 0, message }),
  );
  engine.onDemand = onDemand;
  const find = () => engine.current.snapshotFor(engine).find('tools/call', params, undefined);
  const start = async (): Promise<Failure | undefined> => {
    await onDemand.startForCall(params.name, find);
    const found = find();
    if (found instanceof Failure || !rememberedOf(found.entry)) return undefined;
    const owner = supervisor.livePlugins.find(({ name }) => name === found.entry.owner.name);
    const failure = owner && (await onDemand.refresh(owner));
    if (failure !== undefined) return notRun(new Failure('error', failure));
    // The tool may have gone, which leaves its name to another server.
    await onDemand.startForCall(params.name, find);
    return undefined;
  };
  const failure = await Promise.race([start(), once(signal, 'abort').then(() => undefined)]);
  signal.throwIfAborted();
  const found = find();
  return (
    failure ??
    engine.current.snapshotFor(engine).get('tool', params.name) ??
    (found instanceof Failure ? undefined : found.entry)
  );
}
