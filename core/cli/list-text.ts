// What the `list` command prints for people: the rows of a plugin, and one tool in full.
import type { ListCost, Total } from '../host/inventory/cost.js';
import type { SurveyedPlugin } from '../host/survey.js';
import type { CommandOptions } from '../model/commands.js';
import { type Entry, KINDS, keyOf } from '../model/entry.js';
import { describeRoute, type Extensions } from '../model/hooks.js';
import { clip } from '../model/json.js';
import { reasonFor } from '../registry/findings.js';
import { indented, schemaLines } from './list-schema.js';
import { printable } from './report/printable.js';

export interface Listed extends SurveyedPlugin {
  readonly entries: readonly Entry[];
  readonly instructions: string | undefined;
  readonly hooks: Extensions['hooks'];
  readonly routes: Extensions['routes'];
  readonly commands: readonly CommandOptions[];
}

const LONGEST_SUMMARY = 200;
/** One long name must not push every other row of its plugin aside. */
const WIDEST_COLUMN = 48;
/** Roughly the characters that take two columns of a terminal. */
const WIDE = /[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\uff00-\uff60\p{Emoji_Presentation}]/u;

/** Each description is one line below its row, cut to `columns`. */
export function pluginText(
  { plugin, state, remembered, entries, instructions, withheld, hooks, routes, commands }: Listed,
  cost: ListCost,
  columns: number,
): string {
  const widest = entries.reduce((most, entry) => Math.max(most, keyOf(entry).length), 0);
  const row = (label: string, text: string) => `  ${label.padEnd(8)}  ${text}`.trimEnd();
  const rowsOf = (entry: Entry) => {
    const { description, title } = cost.listingOf(entry) ?? entry.listing;
    const summary = summaryOf(description || title);
    return [
      row(entry.kind, `${keyOf(entry).padEnd(Math.min(widest, WIDEST_COLUMN))}  ${traitsOf(entry, cost)}`),
      ...(summary ? [fitted(row('', `  ${summary}`), columns)] : []),
    ];
  };
  const title = [plugin.name, plugin.definition?.version].filter(Boolean).join(' ');
  return linesOf([
    `${title} (${plugin.definition?.sources ? `${state.state}, ` : ''}about ${count(cost.tokensOf(entries, instructions))} tokens)`,
    ...('reason' in state ? state.reason.split('\n').map((line) => `  ${line}`) : []),
    ...(remembered ? [`  ${rememberedText(remembered)}`] : []),
    ...KINDS.flatMap((kind) => entries.filter((entry) => entry.kind === kind)).flatMap(rowsOf),
    ...hooks.map(({ name, className }) => row('hook', `${name}  ${className}`)),
    ...routes.map((route) =>
      row('route', `${describeRoute(route)}  ${route.isPublic ? 'public' : scopesIn(route)}`),
    ),
    ...commands.map(({ name, description }) => row('command', `${name}  ${description}`)),
    ...withheld.map((one) => row('withheld', `${one.kind} ${one.name}: ${reasonFor(one)}`)),
    ...tagsOf(entries, cost).map(({ name, tools, tokens }) =>
      row(
        'tag',
        `${name}: ${toolCount(tools)}, ${tokens > 0 ? `about ${count(tokens)} tokens` : 'not listed'}`,
      ),
    ),
  ]);
}

export function totalText({ tools, tokens }: Total, unlisted: number): string {
  const rest = unlisted > 0 ? ` Not in its list: ${toolCount(unlisted)}.` : '';
  return `Total: a client gets ${toolCount(tools)}, and about ${count(tokens)} tokens in all.${rest}\n`;
}

/** All that its author wrote is indented, so that none of it can pass for a line of the host's. */
export function entryText(entry: Entry, cost: ListCost): string {
  const {
    title,
    description,
    inputSchema,
    outputSchema,
    arguments: args,
  } = cost.listingOf(entry) ?? entry.listing;
  const section = (heading: string, lines: string[]) => (lines.length > 0 ? ['', heading, ...lines] : []);
  const about = [`${entry.kind} of ${entry.owner.name}`, traitsOf(entry, cost)].filter(Boolean).join('; ');
  const takesFields = inputSchema ?? (args || entry.template ? entry.input.advertised : undefined);
  return linesOf([
    `${keyOf(entry)} (${about})`,
    ...indented(title, '  '),
    ...indented(description, '  '),
    ...section('Parameters:', takesFields ? schemaLines(takesFields) : []),
    ...section('Result:', outputSchema ? schemaLines(outputSchema) : []),
  ]);
}

export function rememberedText({ listedAt }: NonNullable<Listed['remembered']>): string {
  const seconds = Math.max(0, Math.floor((Date.now() - (listedAt ?? 0)) / 1000));
  const [size, unit] = seconds >= 7200 ? [3600, 'h'] : seconds >= 120 ? [60, 'min'] : [1, 's'];
  const age = listedAt === undefined ? '' : ` from ${Math.floor(seconds / size)} ${unit} ago`;
  return `This listing is remembered${age}. To ask the server, add --fresh.`;
}

/** The first paragraph, on one line. */
function summaryOf(description: unknown): string {
  const start = typeof description === 'string' ? description.trim().slice(0, 10 * LONGEST_SUMMARY) : '';
  const [paragraph = ''] = start.split(/\n[ \t\r]*\n/, 1);
  return clip(paragraph.replace(/[ \t\r\n]+/g, ' ').trim(), LONGEST_SUMMARY);
}

function fitted(line: string, columns: number): string {
  const characters = [...printable(line)];
  let used = 0;
  const end = characters.findIndex((character) => {
    used += WIDE.test(character) ? 2 : 1;
    return used >= Math.max(columns, 40);
  });
  return end < 0 ? line : `${characters.slice(0, end).join('').trimEnd()}…`;
}

function linesOf(lines: readonly string[]): string {
  return lines.map((line) => `${printable(line)}\n`).join('');
}

function traitsOf(entry: Entry, cost: ListCost): string {
  const listing = cost.listingOf(entry);
  const { annotations = {} } = listing ?? entry.listing;
  const hints = Object.entries(annotations)
    .filter(([, value]) => value === true)
    .map(([hint]) => hint.replace(/Hint$/, '').replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`));
  return [hints.join(', '), scopesIn(entry), !listing && 'not listed'].filter(Boolean).join('; ');
}

function scopesIn({ scopes }: Pick<Entry, 'scopes'>): string {
  return scopes.length > 0 ? `scopes: ${scopes.join(' ')}` : '';
}

/** The tools and tokens of each OpenAPI tag, the costliest first. */
export function tagsOf(
  entries: readonly Entry[],
  cost: ListCost,
): { name: string; tools: number; tokens: number }[] {
  const tagged = new Map<string, Entry[]>();
  for (const entry of entries) {
    for (const tag of entry.tags ?? []) (tagged.get(tag) ?? tagged.set(tag, []).get(tag))?.push(entry);
  }
  return [...tagged]
    .map(([name, some]) => ({ name, tools: some.length, tokens: cost.tokensOf(some) }))
    .sort((a, b) => b.tokens - a.tokens || b.tools - a.tools);
}

function toolCount(tools: number): string {
  return `${count(tools)} tool${tools === 1 ? '' : 's'}`;
}

function count(number: number): string {
  return number.toLocaleString('en');
}
