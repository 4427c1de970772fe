// How well find_tools ranks, and what a search costs. Each set is a JSON file:
// { tools: [{ name, description, inputSchema? }], queries: [{ query, tools: [NAME] }] }
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { ToolIndex } from '../../plugins/search/tool-index.ts';
import { table } from './report/markdown.js';
import { median, percentile } from './statistics.js';

const LIMIT = 5;
const LARGE_CATALOG = 6000;

const folder = process.argv[2];
const files =
  folder && existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith('.json')) : [];
if (files.length === 0) {
  console.error('Usage: npm run bench:search -- FOLDER\n\nFOLDER holds sets of queries: see docs/search.md.');
  process.exit(2);
}
const sets = files.map((file) => ({
  name: basename(file, '.json'),
  ...JSON.parse(readFileSync(join(folder, file), 'utf8')),
}));

/** A set names a server's tool `server__tool`. */
function entryOf(listing) {
  return { listing, plugin: /^(.+?)__/.exec(listing.name)?.[1] ?? '', tags: [] };
}

const search = (index, tools, query) => index.search(tools, { query, limit: LIMIT, isAllowed: () => true });
const share = (values) =>
  `${((100 * values.reduce((sum, value) => sum + value)) / values.length).toFixed(1)}%`;

async function recallRow({ name, tools, queries }) {
  const [index, entries] = [new ToolIndex(), tools.map(entryOf)];
  const recalls = [];
  for (const { query, tools: answers } of queries) {
    const found = await search(index, entries, query);
    recalls.push(found.filter(({ tool }) => answers.includes(tool.listing.name)).length / answers.length);
  }
  const hits = recalls.map(Math.ceil);
  const heldOut = hits.filter((_, position) => position % 2 === 1);
  return [name, tools.length, queries.length, share(hits), share(heldOut), share(recalls)];
}

/** CPU time in milliseconds, which other work on the machine disturbs less than it does the clock. */
async function timed(work) {
  const start = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(start);
  return (user + system) / 1000;
}

async function costRows() {
  const listings = sets.flatMap(({ tools }) => tools);
  const tools = Array.from({ length: LARGE_CATALOG }, (_, position) => {
    const listing = listings[position % listings.length];
    return entryOf({ ...listing, name: `${listing.name}_${Math.floor(position / listings.length)}` });
  });
  const index = new ToolIndex();
  const ms = (value) => `${value.toFixed(1)} ms`;
  const rows = [
    ['The first search, which builds the index', ms(await timed(() => search(index, tools, 'a')))],
  ];
  for (const { name, queries } of sets) {
    const times = [];
    for (const { query } of queries) times.push(await timed(() => search(index, tools, query)));
    rows.push([
      `A query of ${name}: median, 95th percentile`,
      `${ms(median(times))}, ${ms(percentile(times, 0.95))}`,
    ]);
  }
  const changed = tools.with(0, entryOf({ ...tools[0].listing, description: 'Changed.' }));
  return [
    ...rows,
    ['The first search after one tool changed', ms(await timed(() => search(index, changed, 'a')))],
  ];
}

const recallRows = [];
for (const set of sets) recallRows.push(await recallRow(set));
const columns = [
  'Set',
  'Tools',
  'Queries',
  'Any answer',
  'Any answer, held-out half',
  'Share of all answers',
];
console.log(table(`Among the first ${LIMIT}`, columns, recallRows));
console.log(table(`CPU time with ${LARGE_CATALOG} tools`, ['What', 'Takes'], await costRows()));
