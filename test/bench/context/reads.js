// The tasks that only read. `calls` does one call by call; `script`, where a script helps, does it with code on.
import { COMMITS, DISCUSSION, ISSUES, LOG_ERROR, OWNER, PULLS, RELEASES, REPOS } from './seed.js';

const inRepo = (repo, args) => ({ owner: OWNER, repo, ...args });

const MY_REPOS = { tool: 'user_current_list_repos', fields: ['name'] };
const LOG = { tool: 'repo_get_raw_file', args: inRepo('billing', { filepath: 'logs/server.log' }) };
const OPEN_ISSUES = {
  tool: 'issue_list_issues',
  args: inRepo('shop', { state: 'open', type: 'issues' }),
  fields: ['labels.name'],
};
const pullsOf = (repo) => ({
  tool: 'repo_list_pull_requests',
  args: inRepo(repo, { state: 'open' }),
  fields: ['title', 'head.ref'],
});
const statusOf = (repo, ref) => ({
  tool: 'repo_get_combined_status_by_ref',
  args: inRepo(repo, { ref }),
  fields: ['state'],
});

function tally(names) {
  const counts = {};
  for (const name of names) counts[name] = (counts[name] ?? 0) + 1;
  return counts;
}

export const READS = [
  {
    name: 'Say who I am',
    calls: async (model) => (await model.get({ tool: 'user_get_current', fields: ['login'] })).login,
    expected: OWNER,
  },
  {
    name: 'List my repositories',
    calls: async (model) => (await model.list(MY_REPOS)).map(({ name }) => name).sort(),
    expected: REPOS.toSorted(),
  },
  {
    name: 'Name the latest release',
    calls: async (model) =>
      (await model.get({ tool: 'repo_get_latest_release', args: inRepo('shop'), fields: ['tag_name'] }))
        .tag_name,
    expected: RELEASES.at(-1),
  },
  {
    name: "Read an issue's discussion",
    async calls(model) {
      const args = inRepo('shop', { index: DISCUSSION.index });
      return (await model.listUnpaged({ tool: 'issue_get_comments', args, fields: ['body'] })).map(
        ({ body }) => body,
      );
    },
    expected: DISCUSSION.comments,
  },
  {
    name: "List a week's commits",
    async calls(model) {
      const commits = await model.list({
        tool: 'repo_get_all_commits',
        args: inRepo('shop', { since: '2025-03-03T00:00:00Z', until: '2025-03-10T00:00:00Z' }),
        fields: ['commit.message', 'commit.author.name'],
      });
      return commits.map(({ commit }) => [commit.author.name, commit.message.trim()]).reverse();
    },
    expected: COMMITS.slice(2, 9).map(({ author, message }) => [author, message]),
  },
  {
    name: 'Find the error in a 500 KB log',
    calls: async (model) => (await model.grep(LOG, 'ERROR')).flatMap((line) => line.match(/2025-.*/) ?? []),
    script: (model) =>
      model.run(
        'run_read_only_code',
        [LOG],
        `const log = await tools.gitea_repo_get_raw_file({ owner: 'tester', repo: 'billing', filepath: 'logs/server.log' });
        return log.split('\\n').filter((line) => line.includes('ERROR'));`,
      ),
    expected: [LOG_ERROR],
  },
  {
    name: 'Count 65 open issues by label',
    calls: async (model) =>
      tally((await model.list(OPEN_ISSUES)).flatMap(({ labels }) => labels.map(({ name }) => name))),
    script: (model) =>
      model.run(
        'run_read_only_code',
        [{ ...OPEN_ISSUES, args: { ...OPEN_ISSUES.args, limit: 50, page: 1 } }],
        `const counts = {};
        for (let page = 1; ; page++) {
          const issues = await tools.gitea_issue_list_issues({ owner: 'tester', repo: 'shop', state: 'open', type: 'issues', limit: 50, page });
          if (issues.length === 0) return counts;
          for (const { name } of issues.flatMap((issue) => issue.labels)) counts[name] = (counts[name] ?? 0) + 1;
        }`,
      ),
    expected: tally(ISSUES.filter(({ closed }) => !closed).flatMap(({ labels }) => labels)),
  },
  {
    name: 'Find failing pull requests in all repositories',
    async calls(model) {
      const failing = [];
      for (const { name } of await model.list(MY_REPOS)) {
        for (const { title, head } of await model.list(pullsOf(name))) {
          if ((await model.get(statusOf(name, head.ref))).state === 'failure')
            failing.push(`${name}: ${title}`);
        }
      }
      return failing.sort();
    },
    script: (model) =>
      model.run(
        'run_read_only_code',
        [MY_REPOS, pullsOf('shop'), statusOf('shop', 'main')],
        `const failing = [];
        for (const { name: repo } of await tools.gitea_user_current_list_repos({})) {
          for (const pull of await tools.gitea_repo_list_pull_requests({ owner: 'tester', repo, state: 'open' })) {
            const { state } = await tools.gitea_repo_get_combined_status_by_ref({ owner: 'tester', repo, ref: pull.head.ref });
            if (state === 'failure') failing.push(repo + ': ' + pull.title);
          }
        }
        return failing.sort();`,
      ),
    expected: PULLS.filter(({ checks }) => checks === 'failure')
      .map(({ repo, title }) => `${repo}: ${title}`)
      .sort(),
  },
];
