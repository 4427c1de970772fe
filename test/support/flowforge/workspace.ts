import { randomUUID } from 'node:crypto';
import type { operations } from '../../../plugins/flowforge/api/openapi.generated.js';
import type { Model } from '../../../plugins/flowforge/api/types.js';

const BUILT_INS = [
  'ask_user',
  'comment_on_task',
  'generate_image',
  'http_request',
  'update_task',
  'web_search',
];

/** One tenant's rows, each list oldest first. */
export class Workspace {
  readonly user = { id: randomUUID(), name: 'Sample user', email: 'user@example.com' };
  readonly events: Model<'Event'>[] = [];
  readonly functions: Model<'Function'>[] = [];
  readonly runs: Model<'Run'>[] = [];
  readonly tools: Model<'Tool'>[] = BUILT_INS.map(builtIn);
  readonly approvals: Model<'Approval'>[] = [];
  readonly agents: Model<'Agent'>[] = [];
  readonly tasks: Model<'Task'>[] = [];
  readonly comments: Model<'Comment'>[] = [];
  readonly notifications: Model<'Notification'>[] = [];
  readonly skills: Model<'Skill'>[] = [];
  readonly credentials: Model<'Credential'>[] = [];
  /** The UUIDs of soft-deleted functions and tools. */
  readonly deleted = new Set<string>();
  /** An approval's `modified_arguments`, which the API never returns. */
  readonly modifications = new Map<string, object>();

  live<Row extends { id: string }>(rows: Row[]): Row[] {
    return rows.filter((row) => !this.deleted.has(row.id));
  }
}

/** An error answer. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly details?: object,
  ) {
    super(message);
  }
}

type Json<Holder> = Holder extends { content: { 'application/json': infer Body } } ? Body : undefined;
type Answers<Id extends keyof operations> = operations[Id]['responses'];

/** By operation ID. A handler's input has passed `openapi.json`, and has its defaults. */
export type Handlers = {
  [Id in keyof operations]?: (
    workspace: Workspace,
    input: {
      path: operations[Id]['parameters']['path'];
      query: NonNullable<operations[Id]['parameters']['query']>;
      body: Json<operations[Id]['requestBody']>;
    },
  ) => Json<Answers<Id>[keyof Answers<Id> & (200 | 201 | 204)]>;
};

export function now(): string {
  return new Date().toISOString();
}

export function newRow(): { id: string; created_at: string; updated_at: string } {
  return { id: randomUUID(), created_at: now(), updated_at: now() };
}

/** The rows that equal the filter in every field that it sets. */
export function where<Row>(rows: Row[], filter: Partial<Row>): Row[] {
  const wanted = Object.entries(filter).filter(([, value]) => value !== undefined);
  return rows.filter((row) => wanted.every(([field, value]) => row[field as keyof Row] === value));
}

export function one<Row>(rows: Row[], filter: Partial<Row>, what: string): Row {
  const [row] = where(rows, filter);
  if (!row) throw new Refusal(404, `${what} not found`);
  return row;
}

export function remove<Row>(rows: Row[], row: Row): undefined {
  rows.splice(rows.indexOf(row), 1);
}

/** Applies the fields that are neither missing nor null. */
export function patch<Row extends object>(row: Row, changes: object): Row {
  const given = Object.entries(changes).filter(([, value]) => value !== undefined && value !== null);
  return Object.assign(row, Object.fromEntries(given), { updated_at: now() });
}

/** Stores a row, or overwrites and revives the old one under its UUID. */
export function upsert<Row extends { id: string }>(
  workspace: Workspace,
  rows: Row[],
  old: Row | undefined,
  row: Row,
): Row {
  if (!old) {
    rows.push(row);
    return row;
  }
  workspace.deleted.delete(old.id);
  return Object.assign(old, row, { id: old.id });
}

export function pageOf<Row>(rows: Row[], { page = 1, page_size = 50 }): [Row[], Paging] {
  return [rows.slice((page - 1) * page_size, page * page_size), { total: rows.length, page, page_size }];
}

type Paging = { total: number; page: number; page_size: number };

export function sliceOf<Row>(rows: Row[], { offset = 0, limit = 50 }): Row[] {
  return rows.slice(offset, offset + limit);
}

export function byName(a: { name: string }, b: { name: string }): number {
  return a.name.localeCompare(b.name);
}

export function slugOf(name: string, taken: { slug: string }[]): string {
  const slug = name.toLowerCase().replace(/\W+/g, '-');
  return where(taken, { slug }).length > 0 ? `${slug}-${randomUUID().slice(0, 6)}` : slug;
}

export function newTool(definition: Model<'ToolCreate'>): Model<'Tool'> {
  return {
    ...newRow(),
    parameters: {},
    tool_type: 'custom',
    code: null,
    webhook_url: null,
    webhook_method: 'POST',
    webhook_headers: null,
    requires_approval: false,
    approval_timeout: null,
    is_builtin: false,
    is_active: true,
    ...definition,
  };
}

function builtIn(name: string): Model<'Tool'> {
  const approval = name === 'ask_user' ? { requires_approval: true, approval_timeout: '24h' } : {};
  return {
    ...newTool({ name, description: `Built-in: ${name}`, tool_type: 'builtin', ...approval }),
    is_builtin: true,
  };
}
