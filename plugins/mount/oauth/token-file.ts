// Reads the file in which version 0.4.0 kept a sign-in, so that it can be moved into the store.
import { createHash } from 'node:crypto';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import envPaths from 'env-paths';
import { readTextFile } from 'flowforge-mcp';
import { parseSignIn, type SignIn } from './sign-in.js';

const sha256 = (text: string) => createHash('sha256').update(text).digest('hex');

export class TokenFile {
  private readonly path: string;

  constructor(name: string, url: URL) {
    const id = sha256(`${name}\n${url.href}`).slice(0, 32);
    this.path = join(envPaths('flowforge-mcp', { suffix: '' }).data, 'tokens', `${id}.json`);
  }

  /** `undefined` if there is no file. */
  read(): { readonly digest: string; parse(): SignIn } | undefined {
    let text = '';
    try {
      text = readTextFile(this.path);
    } catch {
      if (!existsSync(this.path)) return undefined;
    }
    const digest = sha256(text);
    return {
      digest,
      parse: () => ({ ...parseSignIn(() => JSON.parse(text), this.path), replacedFile: digest }),
    };
  }

  /** Deletes the file if the store now has this sign-in in its place. */
  deleteIfReplacedBy(signIn: SignIn | undefined): void {
    try {
      if (signIn?.replacedFile && signIn.replacedFile === this.read()?.digest) this.delete();
    } catch {
      // `replacedFile` keeps it from being imported again.
    }
  }

  delete(): void {
    rmSync(this.path, { force: true });
  }
}
