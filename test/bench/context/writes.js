// The tasks that change something. `outcome` asks Gitea itself what happened, given the model's answer.
import { COLLEAGUE, CONFIG, ISSUES, OWNER } from './seed.js';

const SHOP = { owner: OWNER, repo: 'shop' };
const NOTE = 'Closing this, as nothing has happened for a year.';

const STALE = {
  tool: 'issue_list_issues',
  args: { ...SHOP, state: 'open', labels: 'stale', type: 'issues' },
  fields: ['number'],
};
const commentOn = (index) => ({
  tool: 'issue_create_comment',
  args: { ...SHOP, index, body: { body: NOTE } },
  fields: ['id'],
});
const close = (index) => ({
  tool: 'issue_edit_issue',
  args: { ...SHOP, index, body: { state: 'closed' } },
  fields: ['state'],
});
const ignoringAnswer = ({ tool, args }) => ({ tool, args });
const base64 = (plain) => Buffer.from(plain).toString('base64');
const text = ({ content }) => Buffer.from(content, 'base64').toString();

/** Reads the settings, and gives the steps that commit a change to them and propose it. */
async function planChange(model) {
  const [title, branch] = ['Wait longer for payments', 'longer-timeout'];
  const path = { ...SHOP, filepath: 'config.yaml' };
  const file = await model.get({ tool: 'repo_get_contents', args: path, fields: ['sha', 'content'] });
  const content = base64(text(file).replace('timeout: 30', 'timeout: 60'));
  const change = { content, sha: file.sha, message: title, new_branch: branch };
  const pull = { title, head: branch, base: 'main' };
  return [
    { tool: 'repo_update_file', args: { ...path, body: change }, fields: ['commit.sha'] },
    { tool: 'repo_create_pull_request', args: { ...SHOP, body: pull }, fields: ['number'] },
  ];
}

export const WRITES = [
  {
    name: 'Close ten stale issues, with a comment',
    async calls(model) {
      for (const { number } of await model.list(STALE)) {
        await model.write(commentOn(number));
        await model.write(close(number));
      }
    },
    script: (model) =>
      model.run(
        'run_code',
        [STALE, ignoringAnswer(commentOn(1)), ignoringAnswer(close(1))],
        `const shop = { owner: 'tester', repo: 'shop' };
        const issues = await tools.gitea_issue_list_issues({ ...shop, state: 'open', labels: 'stale', type: 'issues' });
        for (const { number: index } of issues) {
          await tools.gitea_issue_create_comment({ ...shop, index, body: { body: '${NOTE}' } });
          await tools.gitea_issue_edit_issue({ ...shop, index, body: { state: 'closed' } });
        }
        return issues.map((issue) => issue.number);`,
      ),
    async outcome(get) {
      const closed = await get('shop/issues?state=closed&type=issues');
      return Object.fromEntries(closed.map(({ number, comments }) => [number, comments]));
    },
    expected: Object.fromEntries(
      ISSUES.filter(({ closed, labels }) => closed || labels.includes('stale')).map(({ number, closed }) => [
        number,
        closed ? 0 : 1,
      ]),
    ),
  },
  {
    name: 'Report a bug, with its label',
    async calls(model) {
      const labels = await model.list({ tool: 'issue_list_labels', args: SHOP, fields: ['id', 'name'] });
      const body = {
        title: 'The receipt has no date',
        body: 'Order anything, and open the receipt.',
        labels: [labels.find(({ name }) => name === 'bug').id],
      };
      return (await model.write({ tool: 'issue_create_issue', args: { ...SHOP, body }, fields: ['number'] }))
        .number;
    },
    async outcome(get, number) {
      const { title, labels } = await get(`shop/issues/${number}`);
      return [title, labels.map(({ name }) => name)];
    },
    expected: ['The receipt has no date', ['bug']],
  },
  {
    name: 'Give a colleague write access',
    calls: (model) =>
      model.write({
        tool: 'repo_add_collaborator',
        args: { ...SHOP, collaborator: COLLEAGUE, body: { permission: 'write' } },
      }),
    outcome: async (get) => (await get(`shop/collaborators/${COLLEAGUE}/permission`)).permission,
    expected: 'write',
  },
  {
    name: 'Change a setting in a pull request',
    async calls(model) {
      const [update, propose] = await planChange(model);
      await model.write(update);
      return (await model.write(propose)).number;
    },
    async script(model) {
      const [update, propose] = await planChange(model);
      return model.run(
        'run_code',
        [ignoringAnswer(update), propose],
        `await tools.gitea_repo_update_file(${JSON.stringify(update.args)});
        return (await tools.gitea_repo_create_pull_request(${JSON.stringify(propose.args)})).number;`,
      );
    },
    async outcome(get, number) {
      const { head } = await get(`shop/pulls/${number}`);
      return text(await get(`shop/contents/config.yaml?ref=${head.ref}`));
    },
    expected: CONFIG.replace('30', '60'),
  },
];
