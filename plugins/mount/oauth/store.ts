import { createHash } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import envPaths from 'env-paths';
import { readTextFile, replaceFile, type Tokens, z } from 'flowforge-mcp';
import { causeOf, NoAnswer } from '../no-answer.js';

const RETRY_MS = 1000;

const signInSchema = z.object({
  version: z.literal(1),
  /** Where the tokens came from. A refresh token goes nowhere else, whatever the server says later. */
  authorizationServer: z.string(),
  metadata: z.looseObject({ token_endpoint: z.string().optional() }).optional(),
  resource: z.string().optional(),
  client: z.looseObject({ client_id: z.string() }),
  tokens: z.looseObject({
    access_token: z.string(),
    refresh_token: z.string().optional(),
    scope: z.string().optional(),
  }),
});

/** What `login` leaves for the host. */
export type SignIn = z.output<typeof signInSchema>;

interface Unsaved {
  readonly signIn: SignIn;
  /** What the file still has. Once it has anything else, someone has signed in again, or out. */
  readonly stale: SignIn['tokens'];
}

/** By file, so that they last through a reload. A refresh may have voided the refresh token that the file has. */
const unsaved = new Map<string, Unsaved>();
/** Updates take turns, so that a late retry cannot replace newer tokens. */
let lastWrite: Promise<unknown> = Promise.resolve();

/** One server's sign-in, in a file of the user's own, outside any project. */
export class SignInStore {
  readonly file: string;

  constructor(name: string, url: URL) {
    const id = createHash('sha256').update(`${name}\n${url.href}`).digest('hex').slice(0, 32);
    this.file = join(envPaths('flowforge-mcp', { suffix: '' }).data, 'tokens', `${id}.json`);
  }

  read(): SignIn | undefined {
    const stored = this.readFile();
    const kept = unsaved.get(this.file);
    if (kept && isDeepStrictEqual(stored?.tokens, kept.stale)) return kept.signIn;
    unsaved.delete(this.file);
    return stored;
  }

  /** Replaces a sign-in's tokens. If this rejects, `read` gives them all the same, and they are written later. */
  update(old: SignIn, tokens: Tokens): Promise<void> {
    return inTurn(() => {
      const stale = unsaved.get(this.file)?.stale ?? old.tokens;
      const kept = { signIn: { ...old, tokens: { ...tokens } }, stale };
      unsaved.set(this.file, kept);
      return this.save(kept);
    });
  }

  private async save(kept: Unsaved, isRetry = false): Promise<void> {
    try {
      if (isRetry && this.read() !== kept.signIn) return;
      await this.write(kept.signIn);
      unsaved.delete(this.file);
    } catch (error) {
      setTimeout(() => inTurn(() => this.save(kept, true)).catch(() => {}), RETRY_MS).unref();
      throw error;
    }
  }

  private readFile(): SignIn | undefined {
    try {
      return signInSchema.parse(JSON.parse(readTextFile(this.file)));
    } catch (error) {
      if (['ENOENT', 'ENOTDIR'].includes(causeOf(error))) return undefined;
      // The parser's own message would quote the tokens.
      throw new NoAnswer(
        'unreachable',
        `its sign-in in ${this.file} is unreadable, damaged or from a newer release`,
      );
    }
  }

  async write(signIn: SignIn): Promise<void> {
    mkdirSync(dirname(this.file), { recursive: true, mode: 0o700 });
    await replaceFile(this.file, `${JSON.stringify(signIn, null, 2)}\n`, 0o600);
  }
}

function inTurn(write: () => Promise<void>): Promise<void> {
  const written = lastWrite.then(write);
  lastWrite = written.catch(() => {});
  return written;
}
