// Starts a Gitea and fills it with a small team's work. The exported data is what the tasks' answers are checked against.
import { startGitea } from '../../gitea/server.js';
import { pushCommits } from './git.js';

export const OWNER = 'tester';
export const COLLEAGUE = 'maria';
export const REPOS = ['shop', 'billing', 'website', 'mobile'];

const range = (length) => Array.from({ length }, (_, position) => position + 1);
const pick = (list, position) => list[position % list.length];

const LABELS = ['bug', 'feature', 'docs', 'question', 'stale'];
const AREAS = [
  'Checkout',
  'The cart',
  'Search',
  'Sign-in',
  'The order history',
  'The invoice',
  'The wish list',
];
const FAULTS = [
  'is slow on phones',
  'shows the wrong total',
  'forgets the coupon',
  'needs a clearer message',
];

/** Those of `shop`: 65 are open, which is two pages, and ten of these are stale. */
export const ISSUES = range(70).map((number) => ({
  number,
  title: `${pick(AREAS, number)} ${pick(FAULTS, number)}`,
  body: `Seen by ${number} customers since the last release.\n\n1. Sign in.\n2. Add two items.\n3. Go on to pay.\n\nIt should work as it does on the staging server.`,
  labels: [
    pick(['bug', 'feature', 'bug', 'docs', 'question'], number),
    ...(number % 7 === 3 ? ['stale'] : []),
  ],
  closed: number % 14 === 1,
}));

export const DISCUSSION = {
  index: 12,
  comments: [
    'I can reproduce this with two items in the cart.',
    'It began when we changed how tax is rounded.',
    'Should we round each line, or only the total?',
    'Decided: we round only the total, from the next release.',
  ],
};

/** Those of `shop`, one a day from 1 March. */
export const COMMITS = range(12).map((day) => ({
  message: `Speed up ${pick(AREAS, day).toLowerCase()}, part ${day}`,
  author: pick(['Maria Silva', 'Tom Berg', 'Priya Nair'], day),
  date: `2025-03-${String(day).padStart(2, '0')}T12:00:00Z`,
}));

export const PULLS = [
  { repo: 'shop', title: 'Cache the product list', branch: 'cache', checks: 'success' },
  { repo: 'shop', title: 'Upgrade the payment library', branch: 'upgrade', checks: 'failure' },
  { repo: 'billing', title: 'Add credit notes', branch: 'credit', checks: 'failure' },
  { repo: 'billing', title: 'Number invoices by year', branch: 'numbers', checks: 'success' },
  { repo: 'website', title: 'Redo the pricing page', branch: 'pricing', checks: 'pending' },
];

export const RELEASES = ['v1.0.0', 'v1.1.0'];
export const CONFIG = 'currency: EUR\ntimeout: 30\nretries: 3\n';
export const LOG_ERROR = '2025-03-09T04:12:55Z ERROR payment for order 48213 was declined: card expired';

/** 500 KB, with one error far into it. */
const LOG = range(6850)
  .map((line) =>
    line === 5200
      ? LOG_ERROR
      : `2025-03-09T04:12:55Z INFO  request ${100_000 + line} for /cart/items took ${100 + (line % 900)} ms, OK`,
  )
  .join('\n');

/** The server, with `api(method, path, body)` to reach it without the host. */
export async function startSeededGitea() {
  const gitea = await startGitea([COLLEAGUE]);
  const api = async (method, path, body) => {
    const response = await fetch(`${gitea.url}/api/v1${path}`, {
      method,
      headers: { authorization: `token ${gitea.token}`, 'content-type': 'application/json' },
      body: JSON.stringify(body),
    });
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${await response.text()}`);
    return response.json();
  };
  try {
    await seed(gitea, api);
  } catch (error) {
    await gitea.stop();
    throw error;
  }
  return { ...gitea, api };
}

function commitsOf(repo) {
  const early = { author: 'Tom Berg', date: '2025-02-01T12:00:00Z' };
  const onMain = {
    shop: COMMITS.map((commit, position) => ({
      ...commit,
      path: `src/part${position}.js`,
      text: '// Faster.\n',
    })),
    billing: [{ ...early, message: 'Add the log', path: 'logs/server.log', text: LOG }],
  };
  const proposed = PULLS.filter((pull) => pull.repo === repo);
  return [
    { ...early, message: 'Add the settings', path: 'config.yaml', text: CONFIG },
    ...(onMain[repo] ?? []),
    ...proposed.map(({ title, branch }) => ({
      ...early,
      message: title,
      path: 'NOTES.md',
      text: title,
      branch,
    })),
  ];
}

async function seed(gitea, api) {
  const post = (path, body) => api('POST', `/repos/${OWNER}/${path}`, body);
  for (const name of REPOS) {
    await api('POST', '/user/repos', { name, description: `The team's ${name}.`, default_branch: 'main' });
    await pushCommits(`${gitea.url}/${OWNER}/${name}.git`, gitea.token, commitsOf(name));
  }

  const labelIds = {};
  for (const name of LABELS) labelIds[name] = (await post('shop/labels', { name, color: '#1d76db' })).id;
  for (const { title, body, closed, labels } of ISSUES)
    await post('shop/issues', { title, body, closed, labels: labels.map((name) => labelIds[name]) });
  for (const body of DISCUSSION.comments) await post(`shop/issues/${DISCUSSION.index}/comments`, { body });

  for (const { repo, title, branch, checks } of PULLS) {
    const { head } = await post(`${repo}/pulls`, {
      title,
      head: branch,
      base: 'main',
      body: 'Ready for review.',
    });
    await post(`${repo}/statuses/${head.sha}`, { state: checks, context: 'tests' });
  }
  for (const tag_name of RELEASES)
    await post('shop/releases', { tag_name, name: tag_name, body: 'Fixes and speed-ups.' });
}
