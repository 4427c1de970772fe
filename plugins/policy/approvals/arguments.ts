// A call's checked arguments in two forms: one that tells any two values apart, and one for an approver to read.
import {
  type Call,
  ExactNumber,
  escapeInvisible,
  maskForReview,
  stringifyJson,
  ToolError,
} from 'flowforge-mcp';

/** JSON that is the same only for the same value, whatever the order of its keys. */
export function exactForm(value: unknown): unknown {
  if (typeof value === 'string' || typeof value === 'boolean' || value === null) return value;
  if (Array.isArray(value)) return ['array', value.map(exactForm)];
  if (!isPlain(value)) return [typeNameOf(value), exactForm(contentOf(value))];
  const keys = Object.keys(value).sort();
  return ['object', keys.map((key) => [key, exactForm(value[key])])];
}

/** Indented JSON of all the arguments, with secrets masked and invisible characters escaped. */
export async function shownArguments({ name, args, ctx }: Call, maxBytes: number): Promise<string> {
  const bounded = (text: string) => {
    if (Buffer.byteLength(text) <= maxBytes) return text;
    throw new ToolError(
      `${name} was not run: it needs approval, and its arguments are too large to show to an approver (approvals.maxBytes is ${maxBytes}). Send less at a time.`,
    );
  };
  const json = jsonForm(args);
  // Also first, since indenting deep arguments can make them a hundred times larger.
  bounded(stringifyJson(json));
  return bounded(escapeInvisible(stringifyJson(await maskForReview(json, ctx), 2)));
}

function jsonForm(value: unknown): unknown {
  const isScalar = typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value);
  if (isScalar || value === null || value === undefined || value instanceof ExactNumber) return value;
  if (typeof value === 'bigint') return new ExactNumber(String(value));
  if (Array.isArray(value)) return value.map(jsonForm);
  if (!isPlain(value)) return jsonForm(contentOf(value));
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, jsonForm(item)]));
}

/** What a value holds. A schema's transform may have made any kind. */
function contentOf(value: unknown): unknown {
  if (Object.is(value, -0)) return '-0';
  if (typeof value !== 'object' && typeof value !== 'function') return String(value);
  if (value instanceof Map || value instanceof Set) return [...value];
  if (value instanceof Uint8Array) return Buffer.from(value).toString('base64');
  if (value instanceof RegExp || value instanceof URLSearchParams) return String(value);
  const { toJSON } = Object(value);
  if (typeof toJSON === 'function') return toJSON.call(value);
  if (typeof value === 'object' && Object.keys(Object(value)).length > 0) return { ...value };
  throw new ToolError(
    `This call needs approval, but an argument (${typeNameOf(value)}) cannot be shown to an approver. Its class needs a toJSON method.`,
  );
}

function typeNameOf(value: unknown): string {
  return typeof value === 'object' ? `class ${value?.constructor?.name}` : typeof value;
}

function isPlain(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null) return false;
  return [Object.prototype, null].includes(Object.getPrototypeOf(value));
}
