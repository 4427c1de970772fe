import { createHash } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import envPaths from 'env-paths';
import { readTextFile, replaceFile, z } from 'flowforge-mcp';
import { causeOf, NoAnswer } from '../no-answer.js';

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

/** One server's sign-in, in a file of the user's own, outside any project. */
export class SignInStore {
  readonly file: string;

  constructor(name: string, url: URL) {
    const id = createHash('sha256').update(`${name}\n${url.href}`).digest('hex').slice(0, 32);
    this.file = join(envPaths('flowforge-mcp', { suffix: '' }).data, 'tokens', `${id}.json`);
  }

  read(): SignIn | undefined {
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
