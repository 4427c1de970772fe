// Reads the URL of a request about calls. Its names are those in the Calls page's own URL.
import { z } from 'flowforge-mcp';
import { ApiError } from './api.js';
import { type CallFilter, RANGES, type Range } from './calls-types.js';

const A_TIME = `Write ${Object.keys(RANGES).join(', ')}, or a time such as 2027-01-31T09:00:00Z`;

const text = z.string().max(2000, 'Write at most 2,000 characters').optional();
const time = z
  .union(
    [
      z.enum(Object.keys(RANGES) as Range[]).transform((range) => Date.now() - RANGES[range]),
      z.iso.datetime({ offset: true }).transform(Date.parse),
    ],
    A_TIME,
  )
  .optional();

const schema = z.object({
  since: time,
  until: time,
  caller: text,
  tool: text,
  source: text,
  profile: text,
  outcome: text,
  parent: text,
  counted: z.stringbool('Write true or false').optional(),
  kind: z.enum(['call', 'change', 'all'], 'Write call, change or all').default('call'),
  cursor: text,
  head: text,
  id: text,
  requestId: text,
});

export function readQuery(request: Request): z.output<typeof schema> {
  const given = [...new URL(request.url).searchParams].filter(([, value]) => value !== '');
  const { data, error } = schema.safeParse(Object.fromEntries(given));
  if (error)
    throw new ApiError(
      400,
      error.issues.map(({ path, message }) => `${path.join('.')}: ${message}.`).join(' '),
    );
  return data;
}

export function readFilter(request: Request): CallFilter {
  const { source, outcome, kind, cursor, head, id, ...same } = readQuery(request);
  return {
    ...same,
    plugin: source,
    ...(outcome === 'failed' ? { failed: true } : { outcome }),
    kind: kind === 'all' ? undefined : kind,
  };
}
