// What `flowforge-mcp check` says of the arguments that policies read. The host reports the globs that match nothing.
import {
  type CheckedTool,
  type CheckRequest,
  clipList,
  didYouMean,
  type Finding,
  Hook,
  inject,
  LOGGER,
  type Logger,
  Setup,
} from 'flowforge-mcp';
import type { Condition } from './condition/index.js';
import { alwaysDenies } from './listing.js';
import { isOptional, parametersAt } from './parameters.js';
import { Policies, type Policy } from './policies.js';
import { isRedirect, namedRedirects, REDIRECTS } from './redirects.js';

/** Room for some hundred names, as the operator must go through them all. */
const LIST_LENGTH = 10_000;
const LOCATIONS = ['query', 'header', 'cookie'];

@Hook('check')
export class CheckPolicies {
  constructor(
    @inject(Policies) private readonly policies: Policies,
    @inject(Setup) private readonly setup: Setup,
    @inject(LOGGER) private readonly log: Logger,
  ) {}

  init(): void {
    if (!this.setup.isServing) return;
    for (const { message, fix } of namedRedirects(this.policies.all, REDIRECTS))
      this.log.warn(`${message} ${fix}`);
  }

  run(request: CheckRequest): Finding[] {
    const { all } = this.policies;
    const denials = all.filter(alwaysDenies);
    // No call of the others can slip past anything.
    const usable = request.tools.filter((tool) => !denials.some(({ covers }) => covers(tool)));
    return [
      ...namedRedirects(all, request.tools.filter(isRedirect)),
      ...all.flatMap((policy) => [
        ...checkArguments(policy, request, usable),
        ...checkOptional(policy, usable),
        ...checkNamesakes(policy, usable),
      ]),
    ];
  }
}

function checkArguments(policy: Policy, request: CheckRequest, usable: readonly CheckedTool[]): Finding[] {
  const { name, condition, covers, tools: globs } = policy;
  const tools = request.tools.filter(covers);
  if (!condition || tools.length === 0) return [];
  const wanted = globs.filter((glob) => !glob.startsWith('!'));
  const isComplete = (wanted.length > 0 ? wanted : ['*']).every((glob) => request.isComplete(glob));
  const lacks = (tool: CheckedTool, path: readonly string[]) => {
    const { names, isOpen } = parametersAt(tool.inputSchema, path.slice(0, -1));
    return !isOpen && !names.includes(path.at(-1) as string);
  };
  return condition.arguments.paths.flatMap((path): Finding | [] => {
    // A tool that lacks `filter` is reported for that, and not again for `filter.state`.
    const parent = path.slice(0, -1);
    const candidates = parent.length > 0 ? tools.filter((tool) => !lacks(tool, parent)) : tools;
    const lacking = candidates.filter((tool) => lacks(tool, path));
    if (lacking.length === 0) return [];
    const param = path.join('.');
    const about = { rule: 'policy', kind: 'tool', tool: name, param } as const;
    const reads = `The policy "${name}" reads the argument "${param}"`;
    if (lacking.length === candidates.length && isComplete) {
      const known = candidates.flatMap(({ inputSchema }) => parametersAt(inputSchema, parent).names);
      const message = `${reads}, which none of its tools has.${didYouMean(path.at(-1) as string, known)}`;
      return { ...about, severity: 'error', message, fix: 'Correct the argument in `when`, or the `tools`.' };
    }
    const outcomes = new Map<string, string[]>();
    for (const tool of lacking.filter((one) => usable.includes(one))) {
      const outcome = outcomeOf(policy, condition, tool, (one) => lacks(tool, one));
      outcomes.set(outcome, [...(outcomes.get(outcome) ?? []), tool.listing.name]);
    }
    if (outcomes.size === 0) return [];
    const lists = [...outcomes].map(([outcome, names]) => `${outcome}: ${clipList(names, LIST_LENGTH)}.`);
    return {
      ...about,
      severity: 'warn',
      message: `${reads}, which some of its tools lack. ${lists.join(' ')}`,
      fix: 'Narrow its `tools` with globs or "!glob", and deny the others or give them a policy of their own.',
    };
  });
}

/** A search with an optional `owner` searches every owner's data without one. */
function checkOptional({ name, condition, covers }: Policy, tools: readonly CheckedTool[]): Finding[] {
  const paths = condition?.arguments.paths ?? [];
  const isBelow = (path: readonly string[], above: readonly string[]) =>
    above.every((step, index) => path[index] === step);
  // `filter.state` stands for `filter` too.
  const leaves = paths.filter((path) => !paths.some((other) => other !== path && isBelow(other, path)));
  return leaves.flatMap((path): Finding | [] => {
    // The listing lacks what the operator has fixed.
    const slips = (tool: CheckedTool) =>
      isOptional(tool.listing.inputSchema ?? {}, path) &&
      condition?.foresee(tool, (one) => isBelow(one, path)) === false;
    const names = tools.filter((tool) => covers(tool) && slips(tool)).map(({ listing }) => listing.name);
    if (names.length === 0) return [];
    const param = path.join('.');
    const message = `The policy "${name}" reads the argument "${param}", which is optional. These slip past it when a call leaves that out: ${clipList(names, LIST_LENGTH)}.`;
    const fix = `Say what a missing one means, as with args.?${path.join('.?')}.orValue(…) in place of has().`;
    return { rule: 'policy', severity: 'warn', kind: 'tool', tool: name, param, message, fix };
  });
}

/** An API may take one name in several places, which are separate arguments of its tool. */
function checkNamesakes({ name, condition, covers }: Policy, tools: readonly CheckedTool[]): Finding[] {
  const read = condition?.arguments.paths ?? [];
  const isRead = (dotted: string) => read.some((path) => path.join('.') === dotted);
  return read.flatMap(([param = '', ...below]): Finding | [] => {
    const missed = (below.length > 0 ? [] : tools.filter(covers)).flatMap(({ listing, inputSchema }) => {
      const { names } = parametersAt(inputSchema, []);
      const others = names.filter((other) => LOCATIONS.some((place) => other === `${param}_${place}`));
      if (parametersAt(inputSchema, ['body']).names.includes(param)) others.push(`body.${param}`);
      // A tool that lacks the argument itself is reported for that.
      const unread = names.includes(param) ? others.filter((other) => !isRead(other)) : [];
      return unread.map((other) => `${other} of ${listing.name}`);
    });
    if (missed.length === 0) return [];
    const message = `The policy "${name}" reads the argument "${param}", but not these of the same name: ${clipList(missed, LIST_LENGTH)}.`;
    const fix = 'If they mean the same to the API, read them in `when` too.';
    return { rule: 'policy', severity: 'warn', kind: 'tool', tool: name, param, message, fix };
  });
}

function outcomeOf(
  { action, mode }: Policy,
  condition: Condition,
  tool: CheckedTool,
  lacks: (path: readonly string[]) => boolean,
): string {
  const result = condition.foresee(tool, lacks);
  if (result === false) return 'These slip past it';
  if (result === undefined) return 'For these, the rest of the condition decides';
  if (mode === 'enforce' && (result === 'error' || action === 'deny')) return 'These are always denied';
  return 'It always applies to these';
}
