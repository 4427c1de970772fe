// Encrypts a user's answers before they go into a task's record, as a form may have asked for something private.
import { parseJson, stringifyJson } from '../model/exact-json.js';
import { isObject } from '../model/json.js';
import { Cipher } from '../store/encryption.js';
import type { OpenTask } from './record.js';
import type { TaskStore } from './store.js';

type History = OpenTask['history'];

/** One for each task and operation. It asks the store for the secret only if there is an answer. */
export class AnswerCipher {
  private cipher: Promise<Cipher | undefined> | undefined;

  constructor(
    private readonly store: TaskStore,
    private readonly taskId: string,
  ) {}

  async encrypt(answer: unknown): Promise<unknown> {
    const cipher = isObject(answer) && (await this.load());
    if (!cipher) return answer;
    const bytes = cipher.encrypt(Buffer.from(stringifyJson(answer)), Buffer.from(this.taskId));
    return { encrypted: bytes.toString('base64') };
  }

  /** @throws StoreError if the secret has changed. */
  async decrypt(answer: unknown): Promise<unknown> {
    if (!isObject(answer) || typeof answer.encrypted !== 'string') return answer;
    const cipher = (await this.load()) ?? new Cipher('', 'of tasks');
    return parseJson(
      cipher.decrypt(Buffer.from(answer.encrypted, 'base64'), Buffer.from(this.taskId)).toString(),
    );
  }

  /** Applies one of the two to every answer so far. */
  async all<T extends History>(method: 'encrypt' | 'decrypt', history: T): Promise<T> {
    const rounds = Object.entries(history.transcript).map(async ([key, round]) => [
      key,
      { ...round, answer: await this[method](round.answer) },
    ]);
    return { ...history, transcript: Object.fromEntries(await Promise.all(rounds)) };
  }

  private load(): Promise<Cipher | undefined> {
    this.cipher ??= this.store
      .secret()
      .then((secret) => (secret ? new Cipher(secret, 'of tasks') : undefined));
    return this.cipher;
  }
}
