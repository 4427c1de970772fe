import { createPrivateKey } from 'node:crypto';
import { pathToFileURL } from 'node:url';
import { inspect } from 'node:util';
import { afterAll, describe, expect, it } from 'vitest';
import { StartupError } from '../../core/diagnostics/startup-error.js';
import { loadTls } from '../../core/transports/http/tls.js';
import { Certificates } from '../support/auth/certificates.js';

const files = new Certificates().withRsa();
afterAll(() => files.remove());

const base64 = (content: string | Buffer) => Buffer.from(content).toString('base64');
const load = (cert: string, key: string) => loadTls({ cert, key }, files.dir);

describe('reading a certificate and its key', () => {
  it.each<[string, (name: string) => string]>([
    ['a relative path', (name) => name],
    ['an absolute path with a final newline', (name) => `${files.path(name)}\n`],
    ['a file URL', (name) => pathToFileURL(files.path(name)).href],
    ['PEM', (name) => files.text(name)],
    ['PEM with a literal \\n', (name) => files.text(name).replaceAll('\n', '\\n')],
    ['PEM folded into one line', (name) => files.text(name).replaceAll('\n', ' ')],
    ['PEM after a comment', (name) => `Bag Attributes\n  friendlyName: host\n${files.text(name)}`],
    [
      'a file with a BOM and CRLF',
      (name) => files.write(`windows-${name}`, `\uFEFF${files.text(name).replaceAll('\n', '\r\n')}`),
    ],
    ['base64 of PEM', (name) => base64(files.text(name))],
    ['wrapped base64 of PEM', (name) => base64(files.text(name)).replace(/.{76}/g, '$&\r\n')],
    ['a file of base64', (name) => files.write(`base64-${name}`, base64(files.text(name)))],
  ])('takes a chain as %s', (_, form) => {
    expect(load(form('ec-chain.crt'), form('ec.key'))).toEqual({
      cert: files.text('ec-chain.crt'),
      key: files.text('ec.key'),
    });
  });

  it.each([
    ['rsa', 'pkcs8'],
    ['rsa', 'pkcs1'],
    ['ec', 'pkcs8'],
    ['ec', 'sec1'],
  ] as const)('takes an %s key as %s, in DER and PEM', (name, type) => {
    const expected = { cert: files.text(`${name}.crt`), key: files.text(`${name}.key`) };
    const key = createPrivateKey(expected.key);
    const keyDer = key.export({ type, format: 'der' });
    const certDer = files.openssl(`x509 -in ${name}.crt -outform DER`);
    expect(load(base64(certDer), base64(keyDer))).toEqual(expected);
    expect(load(files.write('cert.der', certDer), files.write('key.der', keyDer))).toEqual(expected);
    expect(load(expected.cert, key.export({ type, format: 'pem' }).toString())).toEqual(expected);
  });

  it('takes both from one file', () => {
    const both = files.write('both.pem', files.text('ec.key') + files.text('ec-chain.crt'));
    expect(load(both, both)).toEqual({ cert: files.text('ec-chain.crt'), key: files.text('ec.key') });
  });
});

describe('refusing them', () => {
  const pem = files.text('ec.key');
  const body = pem.replace(/-----.*-----|\n/g, '');
  const encrypted = (options: string) =>
    files.openssl(`pkey -in ec.key -aes256 -passout pass:abcd${options}`);
  files.issue('weak', '-newkey rsa:512');

  it.each<[string, string, string, RegExp]>([
    ['the key of another certificate', 'middle.crt', pem, /^http\.tls\.key does not match/],
    ['a key of another kind', 'rsa.crt', pem, /^http\.tls\.key does not match/],
    ['a chain in the wrong order', files.text('middle.crt') + files.text('ec.crt'), pem, /certificate first/],
    ['the two swapped', pem, 'ec.crt', /^http\.tls\.cert .*swapped/],
    ['a certificate as the key', 'ec.crt', 'ec.crt', /^http\.tls\.key holds no private key/],
    ['a missing file', 'nowhere.crt', pem, /^http\.tls\.cert .*"nowhere\.crt".*ENOENT/],
    ['an empty value', 'ec.crt', ' ', /^http\.tls\.key is empty/],
    ['cut-off PEM', 'ec.crt', pem.slice(0, 150), /damaged/],
    ['cut-off base64', 'ec.crt', body.slice(0, 120), /damaged/],
    ['base64 without its start', 'ec.crt', body.slice(5), /^http\.tls\.key /],
    ['base64 in quotes', 'ec.crt', `"${body}"`, /not PEM or base64/],
    ['an encrypted key', 'ec.crt', encrypted('').toString(), /is encrypted.*openssl pkey/],
    ['an encrypted key in the old form', 'ec.crt', encrypted(' -traditional').toString(), /is encrypted/],
    ['a key too weak for TLS', 'weak.crt', 'weak.key', /cannot be used for TLS/],
  ])('refuses %s without showing the key', (_, cert, key, message) => {
    let error: unknown;
    try {
      load(cert, key);
    } catch (thrown) {
      error = thrown;
    }
    expect(error).toBeInstanceOf(StartupError);
    expect(error).toMatchObject({ code: 'config', message: expect.stringMatching(message) });
    expect(inspect(error)).not.toContain(body.slice(64, 84));
  });
});

it('names the encoding of a PEM file in UTF-16', () => {
  const cert = files.write('utf16.crt', Buffer.from(`\uFEFF${files.text('ec-chain.crt')}`, 'utf16le'));
  expect(() => load(cert, 'ec.key')).toThrow(/http\.tls\.cert .*UTF-16/);
});
