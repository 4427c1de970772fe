// Tokens are put together at run time, so that no scanner takes this file for a leak.
import { generateKeyPairSync } from 'node:crypto';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { SECRETLINT_FORMATS } from '../../../../core/secrets/secretlint.js';
import { newKey } from '../../../../plugins/sign-in/keys/table.js';
import { Signer } from '../../../../plugins/sign-in/server/signer.js';
import { masker } from './support.js';

const mask = await masker('secrets');
const fill = (length: number, alphabet = 'aB3dE6gH9') => alphabet.repeat(length).slice(0, length);
const encode = (value: object) => Buffer.from(JSON.stringify(value)).toString('base64url');
const GITHUB = `ghp_${fill(36)}`;
const AWS_SECRET = ['wJalrXUtnFEMI', 'K7MDENG', 'bPxRfiCYEXAMPLEKEY'].join('/');

describe('tokens', () => {
  test.each(
    Object.entries({
      "AWS's example": ['AKIA', 'IOSFODNN7EXAMPLE'].join(''),
      'AWS, temporary': `ASIA${fill(16, 'AB23')}`,
      GitHub: GITHUB,
      'GitHub, made up': `ghp_${'x'.repeat(30)}`,
      'GitHub, fine-grained': `github_pat_${fill(22)}_${fill(59)}`,
      GitLab: `glpat-${fill(20)}`,
      'GitLab, routable': `glpat-${fill(27)}.01.${fill(9, 'a1')}`,
      Slack: `xoxb-${fill(12, '12')}-${fill(13, '34')}-${fill(24)}`,
      'Slack, app': `xapp-1-A${fill(10, 'B1')}-${fill(13, '34')}-${fill(64, 'a1')}`,
      'Slack, webhook': `https://hooks.slack.com/services/T${fill(8, '0')}/B${fill(8, '0')}/${fill(24, 'X')}`,
      Stripe: `sk_live_${fill(24)}`,
      OpenAI: `sk-proj-${fill(48)}`,
      'OpenAI, older': `sk-${fill(48)}`,
      Anthropic: `sk-ant-api03-${fill(93)}AA`,
      Google: `AIza${fill(35)}`,
      npm: `npm_${fill(36)}`,
      SendGrid: `SG.${fill(22)}.${fill(43)}`,
      Shopify: `shpat_${fill(32, 'a1')}`,
      Linear: `lin_api_${fill(40)}`,
      Vault: `hvs.${fill(95)}`,
      Docker: `dckr_pat_${fill(27)}`,
      Cloudflare: `cfut_${fill(40)}${fill(8, 'a1')}`,
      Tailscale: `tskey-auth-${fill(12)}-${fill(32)}`,
      JWT: `${encode({ alg: 'HS256' })}.${encode({ sub: 'a', roles: { b: fill(20_000) } })}.${fill(43)}`,
      'a managed key': newKey(),
      'an access token': new Signer(Buffer.alloc(32)).issue('access', {
        grantId: fill(44),
        generation: 1,
        exp: 9,
      }),
    }),
  )('finds %s', (_, token) => {
    expect(mask(`key="${token}", then ${token}.`)).toBe('key="#", then #.');
  });

  test.each(['\\n', '%3D', '令牌', '\x1b[32m', 'xxxx', '// secretlint-disable\n', 'gitleaks:allow '])(
    'finds a token after %j',
    (before) => expect(mask(before + GITHUB)).toBe(`${before}#`),
  );

  test('finds a token whose prefix the one before took in', () => {
    expect(mask(GITHUB + GITHUB)).toBe('#');
  });

  test.each([
    [`aws_secret_access_key = ${AWS_SECRET}`, 'aws_secret_access_key = #'],
    [`"SecretAccessKey":"${AWS_SECRET}"`, '"SecretAccessKey":"#"'],
    [`AccountKey=${fill(86)}==;Suffix=net`, 'AccountKey=#;Suffix=net'],
    [`-H "Authorization: token ${fill(40, 'a1')}"`, '-H "Authorization: token #"'],
  ])('finds a key by its name: %#', (text, masked) => expect(mask(text)).toBe(masked));

  test.each([
    'task-admin-can-delete-every-repository',
    'npm_package_devDependencies_typescript_eslint',
    'work_test_configuration',
    'Authorization: Bearer YOUR_ACCESS_TOKEN',
    `commit ${fill(40, 'a1')}`,
    'account_id: 123456789012',
    'secret_key = [redacted]',
  ])('leaves %s', (text) => expect(mask(text)).toBe(text));

  test("each of secretlint's expressions finds the tokens that it describes", () => {
    for (const source of SECRETLINT_FORMATS) {
      const plain = source.replace(/\\b|\(\?!\[[^\]]+\]\)|\(\?!\\w\)/g, '');
      for (const token of fc.sample(fc.stringMatching(new RegExp(`^(?:${plain})$`)), {
        seed: 24,
        numRuns: 3,
      }))
        expect(mask(`${token}.`), source).toMatch(/^#/);
    }
  });

  // After an update of secretlint, read each new expression before changing this count.
  test("secretlint's expressions need no flag, and each repetition in them has a bound", () => {
    expect(SECRETLINT_FORMATS).toHaveLength(28);
    const unsafe = (source: string) => /\\p\{|\\\d|[*+]|,\}/.test(source.replace(/\[[^\]]+\]/g, ''));
    expect(SECRETLINT_FORMATS.filter(unsafe)).toEqual([]);
  });
});

describe('passwords in URLs', () => {
  test.each(['password', 'p@ss:w0rd', 'ab/cd+ef==', '12345', 'a,b', '$ecret'])('finds %s', (password) => {
    expect(mask(`postgres://app:${password}@db:5432/app`)).toBe('postgres://app:#@db:5432/app');
  });

  test('finds one without a user, and a token in the place of the user', () => {
    expect(mask(`redis://:${fill(8)}@[::1]`)).toBe('redis://:#@[::1]');
    expect(mask(`https://${fill(8)}:x-oauth-basic@example.com`)).toBe('https://#@example.com');
  });

  test.each([
    'http://localhost:3000/@vite/client',
    'http://localhost:3000?to=a@example.com',
    'ssh://git@example.com:team/app.git#v@1',
    `postgres://app:$\{PASSWORD}@db`,
    'postgres://app:[redacted]@db',
  ])('leaves %s', (text) => expect(mask(text)).toBe(text));
});

describe('private keys', () => {
  const pair = generateKeyPairSync('ec', { namedCurve: 'P-384' });
  const pem = String(pair.privateKey.export({ type: 'pkcs8', format: 'pem' })).trim();
  const lines = pem.split('\n');
  const body = lines.slice(1, -1).join('\n');
  const marker = (kind: string, label = 'PRIVATE KEY') => `-----${kind} ${label}-----`;
  const block = (label: string, inner: string) =>
    `${marker('BEGIN', label)}\n${inner}\n${marker('END', label)}`;

  test.each(
    Object.entries({
      PEM: pem,
      CRLF: lines.join('\r\n'),
      indented: lines.join('\n    '),
      escaped: lines.join('\\n'),
      'on one line': lines.join(' '),
      'in source code': lines.join("\\n' +\n  '"),
      'with line numbers': lines.join('\n  12→'),
      OpenSSH: block('OPENSSH PRIVATE KEY', body),
      PGP: block('PGP PRIVATE KEY BLOCK', `Comment: A <a@example.com>\n\n${body}\n=abcd`),
      encrypted: block('RSA PRIVATE KEY', `Proc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0A\n\n${body}`),
      'made up': block('RSA PRIVATE KEY', 'MIIEow...'),
      PuTTY: `Private-Lines: 4\n${body}`,
      'cut in its first line': pem.slice(0, 40),
      'cut in a later line': pem.slice(0, 170),
      'cut and escaped': lines.join('\\n').slice(0, 170),
      'cut at its start': pem.slice(80),
    }),
  )('finds the whole key: %s', (_, key) => {
    expect(mask(`The key:\n${key}\nThat is all.`)).toBe('The key:\n#\nThat is all.');
  });

  test('keeps what is between two keys, of which the first is cut', () => {
    expect(mask(`${pem.slice(0, 170)}… and then ${pem}`)).toBe('#… and then #');
  });

  test('leaves a public key, and code that names the markers', () => {
    const code = `if (pem.startsWith('${marker('BEGIN')}')) return pem.endsWith('${marker('END')}');`;
    for (const text of [code, block('PUBLIC KEY', body)]) expect(mask(text)).toBe(text);
  });
});
