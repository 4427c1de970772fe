// Loads the certificate and key of `http.tls`, in any of the forms that an operator may have them in.
import { createPrivateKey, type KeyObject, X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { createSecureContext } from 'node:tls';
import { fileURLToPath } from 'node:url';
import { badSetup, type StartupError } from '../../diagnostics/startup-error.js';
import { decodeUtf8, EncodingError } from '../../model/files.js';

export interface Tls {
  readonly cert: string;
  readonly key: string;
}

type Field = keyof Tls;

const FORMS = 'Give a path, a file:// URL, PEM text, or base64 of PEM or DER.';
const PEM_BLOCK = /-----BEGIN ([A-Z\d ]+)-----(.*?)-----END \1-----/gs;
const DER_SEQUENCE = 0x30;

/**
 * Reads `http.tls` into PEM. Each value is a path (from `baseDir`), a `file://` URL, PEM text, or base64 of
 * PEM or DER.
 * @throws StartupError, which never quotes a value that could be a key.
 */
export function loadTls(tls: Tls, baseDir: string): Tls {
  const chain = parseChain(read('cert', tls.cert, baseDir));
  const key = parseKey(read('key', tls.key, baseDir));
  if (!chain[0]?.checkPrivateKey(key)) {
    throw refuse(
      'key',
      "does not match the certificate in http.tls.cert. Give the key that it was issued for; in a chain, put the host's own certificate first.",
    );
  }
  const pem = { cert: chain.join(''), key: key.export({ type: 'pkcs8', format: 'pem' }).toString() };
  try {
    createSecureContext(pem);
  } catch (error) {
    throw refuse('cert', `cannot be used for TLS (${(error as Error).message}). Have a new one issued.`);
  }
  return pem;
}

/** The bytes that a setting stands for: PEM or DER. */
function read(field: Field, setting: string, baseDir: string): Buffer {
  const value = setting.trim();
  if (!value) throw refuse(field, `is empty. ${FORMS}`);
  if (value.includes('-----BEGIN')) return Buffer.from(value);
  try {
    // A path can be valid base64 as well, so the file is tried first.
    const content = readFileSync(/^file:/i.test(value) ? fileURLToPath(value) : resolve(baseDir, value));
    // Only the blocks of PEM are read, so what stands between them may be in any encoding.
    if (content[0] === DER_SEQUENCE || content.includes('-----BEGIN')) return content;
    return fromBase64(decodeUtf8(content)) ?? content;
  } catch (error) {
    if (error instanceof EncodingError)
      throw refuse(field, `names a file that is no DER, and ${error.message}`);
    const decoded = fromBase64(value);
    if (decoded) return decoded;
    // Base64 has no dot, so a short line with a file extension is no key.
    const shown = /^.{1,200}\.\w{1,8}$/.test(value) ? ` "${value}"` : '';
    const { code } = error as NodeJS.ErrnoException;
    throw refuse(field, `is not PEM or base64, and the file${shown} cannot be read (${code}). ${FORMS}`);
  }
}

function fromBase64(text: string): Buffer | undefined {
  const compact = withoutSpace(text);
  if (!/^[\w+/-]{40,}={0,2}$/.test(compact)) return undefined;
  const bytes = Buffer.from(compact, 'base64');
  return bytes[0] === DER_SEQUENCE || bytes.includes('-----BEGIN') ? bytes : undefined;
}

/** On the way through environment variables, line breaks turn into spaces or a literal `\n`. */
function withoutSpace(text: string): string {
  return text.replace(/\s|\\+[rn]/g, '');
}

/** The DER of each PEM block whose label ends in `label`; bytes that are not PEM are taken as DER. */
function derBlocks(bytes: Buffer, label: string): Buffer[] {
  if (!bytes.includes('-----BEGIN')) return [bytes];
  return [...bytes.toString().matchAll(PEM_BLOCK)]
    .filter(([, name]) => name?.endsWith(label))
    .map(([, , body = '']) => Buffer.from(withoutSpace(body), 'base64'));
}

function parseChain(bytes: Buffer): X509Certificate[] {
  const chain = derBlocks(bytes, 'CERTIFICATE').map((der) => attempt(() => new X509Certificate(der)));
  if (chain.length > 0 && chain.every((cert) => cert !== undefined)) return chain;
  throw refuse('cert', `holds no certificate, or a damaged one. Are cert and key swapped? ${FORMS}`);
}

function parseKey(bytes: Buffer): KeyObject {
  const [der = Buffer.alloc(0)] = derBlocks(bytes, 'PRIVATE KEY');
  for (const type of ['pkcs8', 'pkcs1', 'sec1'] as const) {
    const key = attempt(() => createPrivateKey({ key: der, format: 'der', type }));
    if (key) return key;
  }
  if (bytes.includes('ENCRYPTED')) {
    throw refuse('key', 'is encrypted. Remove its passphrase: openssl pkey -in encrypted.pem -out key.pem');
  }
  throw refuse('key', `holds no private key, or a damaged or encrypted one. ${FORMS}`);
}

function attempt<T>(parse: () => T): T | undefined {
  try {
    return parse();
  } catch {
    return undefined;
  }
}

// Never with a `cause`: a file error quotes its path, which here may be a mistyped key.
function refuse(field: Field, problem: string): StartupError {
  return badSetup('tls-invalid', `http.tls.${field} ${problem}`);
}
