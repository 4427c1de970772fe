// Keeps one server's sign-in in the user's store, where all of that user's hosts share it.
import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { type KeyValues, StoreError } from 'flowforge-mcp';
import { parseSignIn, type SignIn } from './sign-in.js';
import { TokenFile } from './token-file.js';

const RETRY_MS = 1000;

/** What this process knows of a sign-in beyond the store. */
interface LocalState {
  /** Refreshed tokens that could not be written. They stand for as long as the store has the `replaced` ones. */
  unsaved?: { readonly signIn: SignIn; readonly replaced: SignIn['tokens'] | undefined };
  retry?: NodeJS.Timeout;
  /** Writes take turns even when the store cannot lock, so that a retry cannot replace newer tokens. */
  lastWrite: Promise<unknown>;
}

/** Outside any instance, so that it lasts through a reload. */
const localStates = new Map<string, LocalState>();

export class SignInStore {
  readonly key: string;
  private readonly local: LocalState;
  /** Unset for a store in memory, which must not take the only copy of a sign-in. */
  private readonly file: TokenFile | undefined;

  /** `values` is the `Store.user` of the instance called `name`. */
  constructor(
    private readonly values: KeyValues,
    name: string,
    url: URL,
  ) {
    // Keys are not encrypted, and a URL may hold a secret.
    this.key = `sign-in:${createHash('sha256').update(url.href).digest('hex')}`;
    this.file = values.location ? new TokenFile(name, url) : undefined;
    const id = [values.location, name, this.key].join('\n');
    this.local = localStates.get(id) ?? { lastWrite: Promise.resolve() };
    localStates.set(id, this.local);
  }

  async read(): Promise<SignIn | undefined> {
    // This imports the file. If the store cannot be written, the file goes on serving.
    if (this.file?.read()) await this.inTurn(() => this.save((signIn) => signIn)).catch(() => {});
    return this.withUnsaved(await this.readSaved());
  }

  /** Rejects if the store cannot be opened, so that `login` fails before it opens a browser. */
  async check(): Promise<void> {
    await this.values.get(this.key);
  }

  async replace(signIn: SignIn): Promise<void> {
    const replacing = { ...signIn, replacedFile: this.file?.read()?.digest };
    await this.values.set(this.key, replacing);
    this.file?.deleteIfReplacedBy(replacing);
  }

  async delete(): Promise<void> {
    this.file?.delete();
    await this.values.delete(this.key);
  }

  /**
   * Runs `renew` while no other process can, since a refresh token may be good only once. If the store cannot be
   * written, `onUnsaved` is told why, `read` gives the new sign-in all the same, and it is written later.
   */
  refresh(
    renew: (signIn: SignIn | undefined) => Promise<SignIn>,
    onUnsaved: (error: Error) => void,
  ): Promise<SignIn> {
    return this.inTurn(async () => {
      let attempt: { replaced?: SignIn['tokens']; result: Promise<SignIn> } | undefined;
      const begin = (saved: SignIn | undefined) => ({
        replaced: saved?.tokens,
        result: renew(this.withUnsaved(saved)),
      });
      try {
        return await this.save((saved) => {
          attempt = begin(saved);
          return attempt.result;
        });
      } catch (error) {
        const isUnwritable = error instanceof StoreError && ['full', 'read-only'].includes(error.code);
        if (!attempt && !isUnwritable) throw error;
        attempt ??= begin(await this.readSaved());
        const signIn = await attempt.result;
        this.local.unsaved = { signIn, replaced: attempt.replaced };
        onUnsaved(error as Error);
        this.saveLater();
        return signIn;
      }
    });
  }

  private saveLater(): void {
    const retry = () =>
      this.inTurn(() => this.save((saved) => this.withUnsaved(saved))).catch((error) => {
        if (error.code !== 'closed') this.saveLater();
      });
    clearTimeout(this.local.retry);
    this.local.retry = setTimeout(retry, RETRY_MS).unref();
  }

  private async save<Next extends SignIn | undefined>(
    change: (saved: SignIn | undefined) => Next | Promise<Next>,
  ): Promise<Next> {
    const signIn = await this.values.update<unknown, Next>(this.key, (stored) =>
      change(this.newestOf(stored, this.file?.read())),
    );
    this.file?.deleteIfReplacedBy(signIn);
    return signIn;
  }

  private async readSaved(): Promise<SignIn | undefined> {
    // The file first: another process deletes it only once the store has its tokens.
    const file = this.file?.read();
    return this.newestOf(await this.values.get(this.key), file);
  }

  private newestOf(stored: unknown, file: ReturnType<TokenFile['read']>): SignIn | undefined {
    const signIn = stored === undefined ? undefined : parseSignIn(() => stored, this.values.location);
    return file && file.digest !== signIn?.replacedFile ? file.parse() : signIn;
  }

  /** Once the store has other tokens, the unsaved ones were written, or someone has signed in again, or out. */
  private withUnsaved(saved: SignIn | undefined): SignIn | undefined {
    const { unsaved } = this.local;
    return saved && unsaved && isDeepStrictEqual(saved.tokens, unsaved.replaced) ? unsaved.signIn : saved;
  }

  private inTurn<Result>(write: () => Promise<Result>): Promise<Result> {
    const written = this.local.lastWrite.then(write);
    this.local.lastWrite = written.catch(() => {});
    return written;
  }
}
