// Turns a filter into conditions on the numbers in `lines`.
import { nameMatcher, normalizeCaller, ToolError, withinCpuTime } from 'flowforge-mcp';
import {
  type CallerLabel,
  isFailure,
  type NameLabel,
  requestKeys,
  type StatusLabel,
  UNFINISHED,
} from './entry.js';
import { type LabelKind, readLabels } from './labels.js';
import { type CallDb, type Dimension, type Sql, stateOf } from './schema.js';
import type { CallFilter } from './types.js';

const GLOB_MS = 250;
const MAX_GLOB_CHARS = 1000;

/** A line matches if `column` has one of `values`. */
export interface Condition {
  readonly column: Dimension | 'request' | 'parent';
  readonly values: readonly number[];
  /** The share of all lines that match. */
  readonly share: number;
}

export interface Conditions {
  /** The rarest comes first. */
  readonly conditions: readonly Condition[];
  /** The last line that was written. */
  readonly head: number;
}

export async function conditionsOf(db: CallDb, sql: Sql, filter: CallFilter): Promise<Conditions> {
  const {
    tool,
    plugin,
    caller,
    outcome,
    profile,
    failed,
    counted,
    kind = counted ? 'call' : undefined,
  } = filter;
  const { seq: head } = await stateOf(db);
  const conditions: Condition[] = [];
  async function byLabels<Value>(column: Dimension, kinds: LabelKind[], fits: (value: Value) => boolean) {
    const labels = await readLabels<Value>(db, sql, kinds);
    const matches = limited(() => labels.filter(([, , , value]) => fits(value)));
    const lines = (some: typeof labels) => some.reduce((sum, [, count]) => sum + count, 0);
    if (matches.length < labels.length)
      conditions.push({ column, values: matches.map(([id]) => id), share: lines(matches) / lines(labels) });
  }

  if (tool !== undefined || plugin !== undefined || counted) {
    const fits = tool === undefined ? undefined : globMatcher(tool);
    await byLabels<NameLabel>(
      'name',
      ['name', 'asked'],
      ([, name, owner]) =>
        isEqual(plugin, owner) && (name === null ? !fits && !counted : !fits || fits(name)),
    );
  }
  if (caller !== undefined) {
    const wanted = normalizeCaller(caller);
    const fits = (text: string | null) => text !== null && normalizeCaller(text) === wanted;
    await byLabels<CallerLabel>('caller', ['caller'], ([id, issuer, name]) =>
      [id, name, issuer && `${issuer}#${id}`].some(fits),
    );
  }
  if (failed || (outcome ?? profile ?? kind) !== undefined)
    await byLabels<StatusLabel>(
      'status',
      ['status'],
      (status) =>
        [outcome, profile, kind].every((wanted, at) => isEqual(wanted, status[at])) &&
        (!failed || isFailure(status[0])) &&
        !(counted && UNFINISHED.includes(status[0])),
    );
  for (const [column, id] of [
    ['request', filter.requestId],
    ['parent', filter.parent],
  ] as const) {
    if (id === undefined) continue;
    const first = await db.selectFrom('lines').select('seq').orderBy('seq').limit(1).executeTakeFirst();
    conditions.push({ column, values: requestKeys(id, first?.seq ?? head, head), share: 0 });
  }
  return { conditions: conditions.sort((a, b) => a.share - b.share), head };
}

function isEqual(wanted: string | undefined, value: string | null | undefined): boolean {
  return wanted === undefined || wanted === value;
}

/** A name also matches itself, as a URI may have `?` or `{` in it. */
function globMatcher(glob: string): (name: string) => boolean {
  if (glob.length > MAX_GLOB_CHARS)
    throw new ToolError(`A glob may have ${MAX_GLOB_CHARS} characters at most.`);
  const fits = nameMatcher(glob === '' ? [] : [glob]);
  return (name) => name === glob || fits(name);
}

/** A glob with many `*` can take minutes on a name that a client has made up. */
function limited<T>(work: () => T): T {
  try {
    return withinCpuTime(GLOB_MS, work);
  } catch {
    throw new ToolError('This glob takes too long to match. Use fewer * in it.');
  }
}
