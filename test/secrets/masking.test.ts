import fc from 'fast-check';
import { isSecretName, Secrets } from 'flowforge-mcp';
import { expect, test } from 'vitest';

const words = (text: string) => text.split(' ');

test.each(
  words(
    'password secret_key pin apiKey X-API-Key access_token PGPASSWORD clientSecret Authorization cookie otp private_key',
  ),
)('%s names a secret', (name) => expect(isSecretName(name)).toBe(true));

test.each(
  words('max_tokens token_url key issue_key pinned shipping author secret_name password_file status'),
)('%s names none in an argument', (name) => expect(isSecretName(name)).toBe(false));

const ENCODINGS: Record<string, (secret: string) => string> = {
  plain: (secret) => secret,
  URL: encodeURIComponent,
  'URL, twice': (secret) => encodeURIComponent(encodeURIComponent(secret)),
  'URL, in lower case': (secret) => encodeURIComponent(secret).replace(/%../g, (one) => one.toLowerCase()),
  form: (secret) => String(new URLSearchParams({ a: secret })).slice(2),
  JSON: (secret) => JSON.stringify(secret).slice(1, -1).replaceAll('/', '\\/'),
  HTML: (secret) => secret.replace(/\W/g, (one) => `&#${one.charCodeAt(0)};`),
  Base64: (secret) => Buffer.from(secret).toString('base64'),
  hex: (secret) => Buffer.from(secret).toString('hex'),
};

test.each(Object.entries(ENCODINGS))('a secret is masked whole in this encoding: %s', (_, encode) => {
  const secret = fc.stringMatching(/^k[A-Za-z\d/+&"<é]{10,30}z$/);
  fc.assert(
    fc.property(secret, (one) => {
      expect(new Secrets().add(one).mask(`(${encode(one)})`)).toBe('([redacted])');
    }),
    { seed: 1, numRuns: 40 },
  );
});

test('settings give their secrets, and no ordinary word', () => {
  const secrets = new Secrets()
    .addNamed({
      status: 'published',
      'X-Api-Key': 'first-key',
      DATABASE: 'postgres://app:second-key@db/shop',
    })
    .addArgs(['--token', 'third-key', '--mode', 'strict'])
    .addUrl('https://example.com/bot8Xq2Lm9Zr4Tk7Vw1Ab/v1?api_key=fourth-key&lang=english');

  expect(secrets.mask('first-key second-key third-key fourth-key bot8Xq2Lm9Zr4Tk7Vw1Ab')).toMatch(
    /^(\[redacted\] ?){5}$/,
  );
  expect(secrets.mask('published strict english shop')).toBe('published strict english shop');
});

test('a short secret is not cut out of a longer word or number, and masked JSON is still JSON', () => {
  const masked = new Secrets().add('4711').maskJson('{"pin":4711,"id":947115,"text":"pin 4711"}');

  expect(JSON.parse(masked)).toEqual({ pin: '[redacted]', id: 947115, text: 'pin [redacted]' });
});

test("a child's secrets are not masked for its parent", () => {
  const parent = new Secrets().add('parent-key');

  expect(parent.child().add('child-key').mask('parent-key child-key')).toBe('[redacted] [redacted]');
  expect(parent.mask('child-key')).toBe('child-key');
});

test.each([
  'CLUSTER=prod-k8s-eu-west-1',
  'AWS_PROFILE=ReadOnly-123456789012',
  'GITHUB_REPOSITORY=auth0/nextjs-b2b-starter',
  'TOKEN_STORAGE=file',
  'TOKEN_BUDGET=8000',
  'COOKIE_BROWSER=chrome',
  'PASSWORD_POLICY=strict',
  '--root packages/i18n/locales',
  '--session default',
  '--auth basic',
  '--no-auth /srv/docs',
  'checkout 3f786850e387550fdab836ed7e6dc881de23001b',
])('%s holds no secret', (setting) => {
  expect(new Secrets().addArgs(setting.split(' ')).isEmpty).toBe(true);
});

test.each([
  [['--token', '-Zq8Xk2Lm9Rr4Tt7Vw1'], '-Zq8Xk2Lm9Rr4Tt7Vw1'],
  [['server', 'Zq8Xk2Lm9Rr4Tt7Vw1Ab'], 'Zq8Xk2Lm9Rr4Tt7Vw1Ab'],
  [['LOGIN={"user":"ann","password":"my horse & staple"}'], 'my horse & staple'],
  [['DB=Server=db;Password=Ab&cdefg;Pooling=true'], 'Ab&cdefg'],
  [['TOKEN=first-token\n'], 'first-token'],
  [['API_KEYS=first-key,second-key'], 'second-key'],
  [['JENKINS_AUTH=bob:the-token'], 'the-token'],
  [['postgres://app:pass/word@db/shop'], 'pass/word'],
  [['DSN=app:the-password@tcp(db)/shop'], 'the-password'],
  [['DB_PASS_PROD=swordfish'], 'swordfish'],
  [['TOKEN_GITHUB=hunter22'], 'hunter22'],
  [[`TOKEN=${'long/1+'.repeat(5000)}`], 'long/1+'.repeat(5000)],
])('the secret of setting %$ is found', (args, secret) => {
  expect(new Secrets().addArgs(args).mask(`(${secret})`)).toBe('([redacted])');
});

test('the text around a masked secret is unchanged, whatever escapes it holds', () => {
  const around = fc.string({
    unit: fc.constantFrom('%', '%25', '%41', '%C3%A9', '\\', '\\n', '\\u00e9', '&amp;', '&#65;', '+', ' '),
  });
  const secrets = new Secrets().add('4f/secret+key');
  fc.assert(
    fc.property(
      around,
      around,
      fc.constantFrom('4f/secret+key', '4f%2Fsecret%2Bkey'),
      (before, after, echo) => {
        expect(secrets.mask(`${before}.${echo}${after}`)).toBe(`${before}.[redacted]${after}`);
      },
    ),
    { seed: 1 },
  );
  expect(secrets.mask('100%4f/secret+key')).toBe('100%[redacted]');
});

test('a secret of digits is left in a number with a point, and masked at the end of a sentence', () => {
  expect(new Secrets().add('739184').mask('0.739184 739184.5 is 739184.')).toBe(
    '0.739184 739184.5 is [redacted].',
  );
});

test.each([
  [{ headers: [{ name: 'X-Api-Key', value: 'first-key' }] }, 'first-key'],
  [[{ name: 'password', value: 'first-key' }], 'first-key'],
  [{ credentials: { user: 'shop-user', value: 'first-key' } }, 'first-key'],
  [{ pin: 48213377, port: 8443 }, '48213377'],
])('the setting %j gives its secret, and nothing else', (setting, secret) => {
  const secrets = new Secrets().addNamed({ SETTINGS: JSON.stringify(setting) });

  expect(secrets.mask(`${secret} shop-user 8443 X-Api-Key password`)).toBe(
    '[redacted] shop-user 8443 X-Api-Key password',
  );
});

test("a flag's secret may start with a dash, and another flag is none", () => {
  const secrets = new Secrets().addArgs(['--password', '-first-key', '--auth', '--verbose']);

  expect(secrets.mask('-first-key --verbose')).toBe('[redacted] --verbose');
});

test.each([
  ['ALLOWED_PAGES', ['3f2b8c1e-9a47-4d0b-b6e2-7c51d8f0a934']],
  ['INDEX_KEYS', ['customer', 'created_at']],
  ['OPTIONS', { maxToken: 2048 }],
  ['TAGS', [{ Key: 'Environment', Value: 'Production' }]],
  ['TAGS', [{ key: 'region', value: 'europe' }]],
])('nothing within the setting %s=%j is a secret', (name, setting) => {
  const json = JSON.stringify(setting);
  const parts = json.replace(/[^\w-]+/g, ' ');

  expect(new Secrets().addNamed({ [name]: json }).mask(parts)).toBe(parts);
});
