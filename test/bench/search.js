// How well find_tools ranks, and what a search costs. docs/embeddings.md has the formats and the figures.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { parseArgs } from 'node:util';
import { table } from './report/markdown.js';
import { API, openRanking, toolsOfDocument } from './search-ranking.ts';
import { median, percentile } from './statistics.js';

const LIMIT = 5;
const LARGE_CATALOG = 6000;
const USAGE = `Usage: npm run bench:search -- [OPTION…] FILE_OR_FOLDER…

  --openapi DOCUMENT  Gives the tools for the sets that have only queries
  --embeddings        Also ranks with the default model
  --model NAME        Also ranks with this model
  --url URL           The model's endpoint
  --project FOLDER    Where @huggingface/transformers is installed (default: test/embeddings)
  --store FILE        Keeps the vectors between runs
  --misses            Prints the queries that found no answer
  --cost              Also times searches among ${LARGE_CATALOG} tools`;

const [text, flag] = [{ type: 'string' }, { type: 'boolean' }];
const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    openapi: text,
    embeddings: flag,
    model: text,
    url: text,
    project: text,
    store: text,
    misses: flag,
    cost: flag,
  },
});
const files = positionals
  .flatMap((path) =>
    statSync(path).isDirectory() ? readdirSync(path).map((name) => join(path, name)) : path,
  )
  .filter((path) => path.endsWith('.json'));
const written = files.map((file) => ({
  name: basename(file, '.json'),
  ...JSON.parse(readFileSync(file, 'utf8')),
}));
if (files.length === 0 || (!flags.openapi && written.some(({ tools }) => !tools))) {
  console.error(USAGE);
  process.exit(2);
}

/** A set names a server's tool `server__tool`. */
const entryOf = (listing) => ({ listing, plugin: /^(.+?)__/.exec(listing.name)?.[1] ?? '', tags: [] });
const apiTools = flags.openapi && (await toolsOfDocument(flags.openapi));
const sets = written.map(({ name, tools, queries }) => ({
  name,
  tools: tools?.map(entryOf) ?? apiTools,
  queries: queries.map(({ query, tools: answers }) => ({
    query,
    answers: answers.map((answer) => (tools ? answer : `${API}_${answer}`)),
  })),
}));
const { model, url, project = 'test/embeddings' } = flags;
const modes = [
  ['words', false],
  ...(flags.embeddings || model ? [['words and meaning', { model, url }]] : []),
];
const open = (tools, embeddings) => openRanking(tools, embeddings, project, flags.store);
const share = (values) => `${((100 * values.filter(Boolean).length) / values.length).toFixed(1)}%`;

async function rankRow({ name, tools, queries }, [mode, embeddings]) {
  const start = performance.now();
  const ranking = await open(tools, embeddings);
  const readyIn = embeddings ? `${((performance.now() - start) / 1000).toFixed(1)} s` : '';
  const ranks = [];
  for (const { query, answers } of queries) {
    const found = (await ranking.search(query, LIMIT)).map(({ listing }) => listing.name);
    ranks.push(found.findIndex((tool) => answers.includes(tool)) + 1);
    if (flags.misses && ranks.at(-1) === 0) console.error(`${mode}: ${query} -> ${found.join(', ')}`);
  }
  await ranking.close();
  return [
    name,
    tools.length,
    queries.length,
    mode,
    share(ranks),
    share(ranks.map((rank) => rank === 1)),
    readyIn,
  ];
}

/** The host's CPU time in milliseconds, which other work on the machine disturbs less than it does the clock. */
async function timed(work) {
  const start = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(start);
  return (user + system) / 1000;
}

async function costRows([mode, embeddings]) {
  const listings = sets.flatMap(({ tools }) => tools.map(({ listing }) => listing));
  const tools = Array.from({ length: LARGE_CATALOG }, (_, position) => {
    const listing = listings[position % listings.length];
    return entryOf({ ...listing, name: `${listing.name}_${Math.floor(position / listings.length)}` });
  });
  const ranking = await open(tools, embeddings);
  const time = (query) => timed(() => ranking.search(query, LIMIT));
  const ms = (value) => `${value.toFixed(1)} ms`;
  const rows = [['The first search, which indexes the words', mode, ms(await time('a'))]];
  for (const { name, queries } of sets) {
    const times = [];
    for (const { query } of queries) times.push(await time(query));
    const spread = `${ms(median(times))}, ${ms(percentile(times, 0.95))}`;
    rows.push([`A query of ${name}: median, 95th percentile`, mode, spread]);
  }
  ranking.publish(tools.with(0, entryOf({ ...tools[0].listing, description: 'Changed.' })));
  rows.push(['The first search after one tool changed', mode, ms(await time('a'))]);
  await ranking.close();
  return rows;
}

const ranked = [];
for (const set of sets) for (const mode of modes) ranked.push(await rankRow(set, mode));
const columns = [
  'Set',
  'Tools',
  'Queries',
  'By',
  `An answer in the first ${LIMIT}`,
  'An answer first',
  'Ready in',
];
console.log(table('Ranking', columns, ranked));
if (flags.cost) {
  const costs = [];
  for (const mode of modes) costs.push(...(await costRows(mode)));
  console.log(table(`CPU time with ${LARGE_CATALOG} tools`, ['What', 'By', 'Takes'], costs));
}
