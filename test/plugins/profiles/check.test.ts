// A glob in a profile that matches no tool is reported, and a misspelled exclusion leaves nothing open.
import { expect, test } from 'vitest';
import { parseConfig } from '../../../core/config/parse.js';
import { survey } from '../../../core/host/survey.js';
import { recordingLog } from '../../support/auth/log.js';
import { source } from '../../support/test-host.js';
import { crmWith, start, toolsAt } from './support.js';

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

test('the tool that a misspelled exclusion was meant for is withheld', async () => {
  const { support } = await start({ profiles: { support: { tools } } });

  expect(await toolsAt(support)).toEqual(['crm_find']);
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
