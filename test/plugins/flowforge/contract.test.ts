import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { sharedHost } from './harness.js';

const reset = sharedHost();

interface Shape {
  readonly type: string;
  readonly required?: boolean;
  readonly default?: unknown;
  readonly enum?: string[];
  readonly items?: Shape;
  readonly properties?: Record<string, Shape>;
  readonly additionalProperties?: Shape;
  readonly mapsTo?: string | null;
}

interface Advertised extends Omit<Shape, 'required' | 'items' | 'properties' | 'additionalProperties'> {
  readonly required?: string[];
  readonly items?: Advertised;
  readonly properties?: Record<string, Advertised>;
  readonly additionalProperties?: Advertised;
}

const earlier: { name: string; operationId: string | string[]; params: Record<string, Shape> }[] = JSON.parse(
  readFileSync(new URL('../../fixtures/flowforge/tools.json', import.meta.url), 'utf8'),
);

const ADDED_VALUES: Record<string, string[]> = { 'flowforge_list_approvals.status': ['timeout'] };

/** Values for the parameters that are checked before they are sent. */
const CHECKED: Record<string, string> = {
  approval_timeout: '5m',
  type: 'webhook',
  function_id: 'process-order',
};

function expectShape(at: string, actual: Advertised | undefined, shape: Shape): void {
  expect(actual?.type, at).toBe(shape.type);
  expect(actual?.default, at).toEqual(shape.default);
  expect(actual?.enum, at).toEqual(shape.enum?.concat(ADDED_VALUES[at] ?? []));
  for (const part of ['items', 'additionalProperties'] as const) {
    if (shape[part]) expectShape(`${at}.${part}`, actual?.[part], shape[part]);
  }
  const properties = Object.entries(shape.properties ?? {});
  const required = properties.filter(([, property]) => property.required).map(([name]) => name);
  expect(actual?.required?.toSorted() ?? [], at).toEqual(required.sort());
  for (const [name, property] of properties)
    expectShape(`${at}.${name}`, actual?.properties?.[name], property);
}

/** A value that differs from the default and from the other parameters'. */
function example(name: string, shape: Shape): unknown {
  if (shape.enum) return shape.enum.findLast((value) => value !== shape.default);
  if (shape.items) return [example(name, shape.items)];
  if (shape.properties) return examples(Object.entries(shape.properties));
  if (shape.type === 'object')
    return { key: example(name, shape.additionalProperties ?? { type: 'string' }) };
  if (shape.type === 'string') return CHECKED[name] ?? `some-${name}`;
  return shape.type === 'number' ? name.length : false;
}

function examples(params: [string, Shape][]): Record<string, unknown> {
  return Object.fromEntries(params.map(([name, shape]) => [name, example(name, shape)]));
}

test('the earlier server has 49 tools', () => expect(earlier).toHaveLength(49));

let listing: { name: string; inputSchema: unknown }[] | undefined;

describe.each(earlier)('$name', ({ name, operationId, params }) => {
  test('keeps every parameter, type, default and enum value', async () => {
    listing ??= (await reset().host.client.listTools()).tools;
    const schema = listing.find((tool) => tool.name === name)?.inputSchema as Advertised | undefined;
    expectShape(name, schema, { type: 'object', properties: params });
  });

  test('sends each value and each default where the contract says', async () => {
    const { standIn, host } = reset();
    const needed = Object.entries(params).filter(([param, shape]) => shape.required || param === 'task_id');
    const sentAt = async (place: string, args: Record<string, unknown>) => {
      standIn.requests.length = 0;
      await host.call(name, { ...examples(needed), ...args });
      const [request] = standIn.sent(String([operationId].flat()[0]));
      return place.split('.').reduce<unknown>((part, key) => Object(part)[key], request);
    };

    for (const [param, shape] of Object.entries(params)) {
      const place = shape.mapsTo;
      if (!place) continue;
      const onWire = (value: unknown) => (place.startsWith('query') ? String(value) : value);
      const value = example(param, shape);
      expect(await sentAt(place, { [param]: value }), param).toEqual(onWire(value));
      if ('default' in shape) expect(await sentAt(place, {}), param).toEqual(onWire(shape.default));
    }
    expect(await sentAt('operation', examples(Object.entries(params)))).toBeDefined();
  });
});

test('functions get the IDs that the earlier server gave them', async () => {
  const { json } = reset();
  const common = { name: 'F', trigger_type: 'event', trigger_value: 'f' };
  const worker = await json('create_function', { ...common, endpoint_url: 'https://example.com' });
  const inline = await json('create_inline_function', { ...common, system_prompt: 'Go.', tools: [] });
  expect(worker.function_id).toMatch(/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/);
  expect(inline.function_id).toMatch(/^fn-[\da-f]{8}$/);
});

test('mark_notifications_read marks all only when no ID is given', async () => {
  const { standIn, sample, call, error } = reset();
  await error('mark_notifications_read', { notification_id: '' });
  await call('mark_notifications_read', { notification_id: sample.notification });
  await call('mark_notifications_read');
  expect(standIn.requests.map(({ operation }) => operation)).toEqual([
    'markNotificationRead',
    'markAllNotificationsRead',
  ]);
});

test.each([
  ['list_comments', {}],
  ['add_comment', { content: 'Hello' }],
])('%s fails without a request when it has no target', async (tool, args) => {
  const { standIn, error } = reset();
  expect(await error(tool, args)).toBe('Error: Give task_id or run_id.');
  expect(standIn.requests).toEqual([]);
});
