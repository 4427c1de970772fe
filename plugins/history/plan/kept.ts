// Tells what the history knows of a call's arguments from what it has hidden, cut or never kept.
import type { Kept } from 'flowforge-mcp';
import type { CallRecord } from '../calls/types.js';
import { type Fields, isFields, type Path, readingAt, takes } from './schema.js';

/** A place in the arguments whose value was not kept. */
export interface Missing {
  readonly path: Path;
  /** Its JSON type, if that is known. */
  readonly type?: string;
  readonly length?: number;
  /** Set for an object of which these members were kept. It may have had more. */
  readonly keys?: readonly string[];
}

export interface KeptArguments {
  /** With a made-up value at each place that is missing. */
  readonly value: Fields;
  readonly missing: readonly Missing[];
  /** `line` is `audit.arguments`. */
  readonly source: 'payload' | 'line' | 'none';
}

/** What the audit trail leaves where it hides or cuts something. */
const MARK = /\(hidden\)|\[redacted\]|…/;
const ONLY_MARK = /^(\(hidden\)|…)$/;
const STAND_INS: Fields = { number: 1, boolean: true, null: null, array: [], object: {} };
/** A text that was longer stays unknown, so that no record makes a plan allocate much. */
const LONGEST_STAND_IN = 4_000_000;

/** `schema` is the one that will check them, once it is known. */
export function keptArguments({ row, details }: CallRecord, schema: Fields = {}): KeptArguments {
  const source = details.arguments ? 'payload' : row.arguments === undefined ? 'none' : 'line';
  const kept: Kept = details.arguments ?? { value: row.arguments, altered: [] };
  const isLost = kept.altered.some(({ path, length }) => path.length === 0 && length === undefined);
  if (isLost || !isFields(kept.value))
    return { value: {}, missing: [{ path: [], type: 'object', keys: [] }], source };
  if (source === 'payload' && kept.altered.length === 0) return { value: kept.value, missing: [], source };
  const altered = new Map(kept.altered.map((one) => [JSON.stringify(one.path), one]));
  const missing: Missing[] = [];

  function standIn(path: Path, type?: string, given?: number): unknown {
    const length = type === 'string' && given !== undefined && given <= LONGEST_STAND_IN ? given : undefined;
    missing.push({ path, type, length });
    if (type !== undefined && type in STAND_INS) return STAND_INS[type];
    const least = readingAt(schema, path).schemas.map(({ minLength }) =>
      Math.min(Number(minLength) || 0, 1000),
    );
    return 'x'.repeat(length ?? Math.max(1, ...least));
  }

  function visit(value: unknown, path: Path): unknown {
    const note = source === 'line' ? markOn(value, path, schema) : altered.get(JSON.stringify(path));
    const isPartial = note?.type === 'object' && note.length !== undefined;
    if (note && !isPartial) return standIn(path, note.type, note.length);
    if (Array.isArray(value)) return value.map((item, index) => visit(item, [...path, index]));
    if (!isFields(value)) return value;
    const keys = Object.keys(value).filter((key) => source !== 'line' || !MARK.test(key));
    if (isPartial || keys.length < Object.keys(value).length) missing.push({ path, type: 'object', keys });
    return Object.fromEntries(keys.map((key) => [key, visit(value[key], [...path, key])]));
  }

  return { value: visit(kept.value, []) as Fields, missing, source };
}

/** In an audit line, only a mark shows what was changed. */
function markOn(value: unknown, path: Path, schema: Fields): Omit<Missing, 'path'> | undefined {
  if (typeof value === 'string')
    return MARK.test(value) ? { type: ONLY_MARK.test(value) ? undefined : 'string' } : undefined;
  if (path.length === 0 || !(Array.isArray(value) || isFields(value))) return undefined;
  // It shows JSON text as the value that it holds, which makes a difference only where a text is taken.
  if (takes(readingAt(schema, path).schemas, 'string')) return {};
  return Array.isArray(value) && value.at(-1) === '…' ? { type: 'array' } : undefined;
}
