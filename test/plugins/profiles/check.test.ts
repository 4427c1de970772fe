// A glob in a profile that matches no tool is reported, and a misspelled exclusion leaves nothing open.
import { expect, test } from 'vitest';
import { parseConfig } from '../../../core/config/parse.js';
import { survey } from '../../../core/host/survey.js';
import { recordingLog } from '../../support/auth/log.js';
import { source, tool } from '../../support/test-host.js';
import { call, crmWith, start, toolsAt } from './support.js';

const tools = { include: ['crm_*', 'crn_find'], exclude: ['crm_delte'] };

test('check warns of an include that matches nothing, and fails for such an exclude', async () => {
  const plugins = [source('crm', crmWith()).plugin];
  const config = parseConfig({ plugins, profiles: { support: { tools }, sales: { tools } } });
  const { findings } = await survey(config, recordingLog().log, 'check');

  expect(
    findings.flatMap(({ rule, severity, message }) => (rule === 'profile' ? [[severity, message]] : [])),
  ).toEqual([
    [
      'error',
      'In `tools.exclude` of the profile "support" and 1 more, "crm_delte" matches no tool. Did you mean "crm_delete"?',
    ],
    [
      'warn',
      'In `tools.include` of the profile "support" and 1 more, "crn_find" matches no tool. Did you mean "crm_find"?',
    ],
  ]);
});

test('the tool that a misspelled exclusion was meant for is withheld from that profile alone', async () => {
  const { url, support, crm } = await start({ profiles: { support: { tools }, sales: { tools }, all: {} } });
  const hasDelete = () =>
    Promise.all(
      [support, `${url}/sales`, `${url}/all`, url].map(async (at) =>
        (await toolsAt(at)).includes('crm_delete'),
      ),
    );

  expect(await hasDelete()).toEqual([false, false, true, true]);
  expect((await call(support, 'crm_delete')).error.message).toContain('Unknown tool');
  crm.publish(crmWith(tool('crm_delte')));
  expect(await hasDelete()).toEqual([true, true, true, true]);
});

test('a profile without a value is refused, as its keys may be indented wrongly', () => {
  expect(() => parseConfig({ profiles: { support: null } })).toThrow(/profiles.support: .*\{\} for/);
});

test('a rename does not lift an exclusion', async () => {
  const { plugin } = source('sales', { tools: crmWith().tools });
  const overrides = { crm_delete: { name: 'drop_customer' } };
  const { url, support } = await start(
    {
      plugins: [{ use: plugin, overrides }],
      profiles: { support: { tools: { exclude: ['crm_delete', 'hr_*'] } } },
    },
    {},
  );

  expect(await toolsAt(url)).toContain('drop_customer');
  expect(await toolsAt(support)).toEqual(['crm_find']);
});
