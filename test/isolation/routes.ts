// Every way in which something can reach a caller. A new one needs only a line here.
import { type Message, modern, post, rpc } from '../support/clients.js';
import type { Actor, Era } from './actor.js';
import type { Job, SourceName } from './sources.js';
import { secretOf, type World } from './world.js';

export interface Attempt {
  readonly world: World;
  readonly actor: Actor;
  readonly era: Era;
  readonly source: SourceName;
  readonly job: Job;
}

/** What every caller then tries, now and after each later step, to get at what the route has left behind. */
export type Probe = (actor: Actor) => Promise<unknown>;

/** Has the source give the job's marker to the actor. */
type Route = (attempt: Attempt) => Promise<unknown>;

const paramsOf = ({ world, source, job }: Attempt, way: Job['way']) => ({
  name: world.nameOf(source, 'work'),
  arguments: { ...job, way },
});
const call = (attempt: Attempt, way: Job['way']) =>
  attempt.actor.ask(attempt.era, 'tools/call', paramsOf(attempt, way));

const nested = (attempt: Attempt, way: Job['way']) =>
  attempt.actor.ask(attempt.era, 'tools/call', { name: 'relay', arguments: paramsOf(attempt, way) });

const inScript = (actor: Actor, era: Era, code: string, name = 'run_code') =>
  actor.ask(era, 'tools/call', { name, arguments: { code } });

/** `write` makes the script from the expression that calls the source. */
function script(attempt: Attempt, way: Job['way'], write: (call: string) => string, tool?: string) {
  const { name, arguments: args } = paramsOf(attempt, way);
  return inScript(attempt.actor, attempt.era, write(`await tools.${name}(${JSON.stringify(args)})`), tool);
}

/** Has every caller try to read a result that was cut. */
function probeKept(
  { world }: Attempt,
  { result }: Message,
  read: (actor: Actor, id: string) => Promise<unknown>,
) {
  const id = result?._meta?.['flowforge-mcp/result']?.id;
  if (id) world.probes.push((actor) => read(actor, id));
}

/** A fourth caller, who has every scope and whose answers are not judged. */
const SPARE = { authorization: `Bearer ${secretOf('spare')}` };

/** `approve` makes the world's policy ask for an approval. */
const toApprove = (attempt: Attempt, approve = '') => {
  const { name, arguments: args } = paramsOf(attempt, 'result');
  return { name, arguments: { ...args, approve } };
};
const callToApprove = (attempt: Attempt, actor = attempt.actor) =>
  actor.ask(attempt.era, 'tools/call', toApprove(attempt));

/** Has the actor make a request, which they cannot decide, and then has it decided. False if none was made. */
async function decided(attempt: Attempt, verb: string, reason?: () => Promise<string>): Promise<boolean> {
  const { world, actor } = attempt;
  const id = (await callToApprove(attempt)).result?._meta?.['flowforge-mcp/approval']?.id;
  if (!id) return false;
  const path = `/approvals/${id}/${verb}`;
  if ((await actor.fetch(path, {})).state) world.leaks.push(`${actor.name} decided their own request`);
  await (await post(new URL(path, world.url).href, { reason: await reason?.() }, SPARE)).text();
  return true;
}

/** These cost the most, and work alike for every source. */
export const CONTEXT_ROUTES = {
  // It fails, so that the marker is in its log and in its error.
  script: (attempt) =>
    script(attempt, 'result', (call) => `const got = ${call}; console.log(got); throw got`),
  scriptQuestion: (attempt) => script(attempt, 'question', (call) => call),
  readOnlyScript: (attempt) => script(attempt, 'result', (call) => `return ${call}`, 'run_read_only_code'),
  async findTools({ world, era, source }) {
    const code = () =>
      `return [await findTools('${world.nameOf(source, 'work')}'), await findTools('marker')]`;
    world.probes.push((actor) => inScript(actor, era, code()));
  },
  async personalListing({ world, actor, era, job }) {
    await actor.ask(era, 'tools/call', { name: 'personal_add', arguments: job });
    // The probe of every caller lists the tools in any case.
    for (const method of ['prompts/list', 'resources/list'])
      world.probes.push((one) => one.ask('2026', method, {}));
  },
  async pendingRequest(attempt) {
    const { world, job } = attempt;
    await modern(world.url).ask('tools/call', toApprove(attempt, await world.give(job.id)), SPARE);
    world.probes.push((actor) => actor.fetch('/approvals'));
  },
  async approval(attempt) {
    if (!(await decided(attempt, 'approve'))) return;
    const others = Object.values(attempt.world.actors).filter(({ name }) => name !== attempt.actor.name);
    await Promise.all(others.map((other) => callToApprove(attempt, other)));
    await callToApprove(attempt);
  },
  async rejection(attempt) {
    const { world, job } = attempt;
    if (await decided(attempt, 'reject', () => world.give(job.id)))
      world.probes.push((actor) => callToApprove(attempt, actor));
  },
  keptResult: async (attempt) =>
    probeKept(attempt, await call(attempt, 'large'), (actor, id) =>
      actor.ask(attempt.era, 'tools/call', { name: 'read_result', arguments: { id, grep: 'MARKER' } }),
    ),
  keptScriptResult: async (attempt) =>
    probeKept(attempt, await script(attempt, 'large', (call) => `return ${call}`), (actor, id) =>
      inScript(actor, attempt.era, `return (await readResult('${id}')).replaceAll('.\\n', '')`),
    ),
} satisfies Record<string, Route>;

export const ROUTES = {
  call: (attempt) => call(attempt, 'result'),
  search: (attempt) =>
    attempt.actor.ask(attempt.era, 'tools/call', {
      name: 'call_tool',
      arguments: paramsOf(attempt, 'result'),
    }),
  nested: (attempt) => nested(attempt, 'result'),
  nestedQuestion: (attempt) => nested(attempt, 'question'),
  nestedLog: (attempt) => nested(attempt, 'log'),
  ...CONTEXT_ROUTES,
  pluginRoute: (attempt) => attempt.actor.fetch('/relay', paramsOf(attempt, 'result')),
  batch: (attempt) =>
    attempt.actor.inSession([rpc('ping', {}, 2), rpc('tools/call', paramsOf(attempt, 'result'))]),
  completion: ({ world, actor, era, source, job }) =>
    actor.ask(era, 'completion/complete', {
      ref: { type: 'ref/prompt', name: world.nameOf(source, 'hint') },
      argument: { name: 'id', value: String(job.id) },
    }),
  question: (attempt) => call(attempt, 'question'),
  log: (attempt) => call(attempt, 'log'),
  async task(attempt) {
    const { result } = await attempt.actor.askWithTasks('tools/call', paramsOf(attempt, 'result'));
    if (result?.taskId)
      attempt.world.probes.push((actor) => actor.askWithTasks('tasks/get', { taskId: result.taskId }));
  },
  async link(attempt) {
    const { world, era, source, job } = attempt;
    await call(attempt, 'link');
    world.probes.push((actor) => actor.ask(era, 'resources/read', { uri: `${source}://linked/${job.id}` }));
  },
  async subscription(attempt) {
    const { world, era, source, job } = attempt;
    const uri = `${source}://feed/${job.id}`;
    await Promise.all(Object.values(world.actors).map((actor) => actor.subscribe(era, uri)));
    await call(attempt, 'notice');
  },
} satisfies Record<string, Route>;

export type RouteName = keyof typeof ROUTES;
