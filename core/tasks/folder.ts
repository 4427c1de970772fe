import { randomBytes } from 'node:crypto';
import { mkdir, readdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { badSetup } from '../diagnostics/startup-error.js';
import { decodeUtf8, replaceFile } from '../model/files.js';
import type { Medium } from './local-store.js';

const BEAT_MS = 5000;
/** A process that has been silent this long is gone, even if another now has its pid. */
const SILENCE_MS = 30_000;
/** `ID.HOLDER.json` is a task and `HOLDER.alive` a sign of life. A task's name and more is a write that broke off. */
const NAME =
  /^(?:(?<id>[\da-f-]{36})\.(?<holder>\d+-[\da-f]+)\.json(?:\.\d+)?|(?<beating>\d+-[\da-f]+)\.alive)$/;

/** In a container, the next process gets the very same pid. */
const openHere = new Set<string>();

/**
 * One file a task. Clients often start several processes from one config, so a file's name says whose it is, and a
 * rename, which only one can win, takes it over.
 */
export class Folder implements Medium {
  readonly self = `${process.pid}-${randomBytes(6).toString('hex')}`;
  readonly isDurable = true;
  /** By task: the files that living processes had at the last look. */
  private neighbours = new Map<string, string>();
  private beats: NodeJS.Timeout | undefined;

  static async open(path: string): Promise<Folder> {
    const folder = new Folder(path);
    try {
      await mkdir(path, { recursive: true, mode: 0o700 });
      await folder.beat();
    } catch (error) {
      const reason = (error as Error).message;
      throw badSetup(
        'tasks-folder-unusable',
        `tasks.folder cannot be used: ${reason}. Name a folder that the host may write to.`,
      );
    }
    openHere.add(folder.self);
    // A folder that has stopped working is reported by the next write of a task.
    folder.beats = setInterval(() => folder.beat().catch(() => {}), BEAT_MS).unref();
    return folder;
  }

  private constructor(private readonly path: string) {}

  async inherit(): Promise<string[]> {
    const living = new Map([[this.self, true]]);
    const ids: string[] = [];
    const neighbours = new Map<string, string>();
    for (const name of await readdir(this.path)) {
      const { id, beating, holder = beating } = NAME.exec(name)?.groups ?? {};
      if (!holder) continue;
      if (!living.has(holder)) living.set(holder, await this.isAlive(holder));
      const file = join(this.path, name);
      const isTask = id && name.endsWith('.json');
      if (living.get(holder)) {
        if (isTask && holder !== this.self) neighbours.set(id, file);
      } else if (!isTask) await rm(file, { force: true });
      // It fails if another process was quicker.
      else
        await rename(file, this.fileOf(id)).then(
          () => ids.push(id),
          () => {},
        );
    }
    this.neighbours = neighbours;
    return ids;
  }

  async peek(id: string): Promise<string | undefined> {
    const file = this.neighbours.get(id);
    return file && decodeUtf8(await readFile(file));
  }

  async read(id: string): Promise<string> {
    return decodeUtf8(await readFile(this.fileOf(id)));
  }

  write(id: string, text: string): Promise<void> {
    return replaceFile(this.fileOf(id), text, 0o600);
  }

  remove(id: string): Promise<void> {
    return rm(this.fileOf(id), { force: true });
  }

  async close(): Promise<void> {
    clearInterval(this.beats);
    openHere.delete(this.self);
    await rm(this.signOf(this.self), { force: true });
  }

  private beat(): Promise<void> {
    return writeFile(this.signOf(this.self), new Date().toISOString(), { mode: 0o600 });
  }

  private async isAlive(holder: string): Promise<boolean> {
    const pid = Number.parseInt(holder, 10);
    if (pid === process.pid) return openHere.has(holder);
    try {
      // Signal 0 is not sent. It only asks whether there is such a process.
      process.kill(pid, 0);
      return Date.now() - (await stat(this.signOf(holder))).mtimeMs < SILENCE_MS;
    } catch {
      return false;
    }
  }

  private fileOf(id: string): string {
    return join(this.path, `${id}.${this.self}.json`);
  }

  private signOf(holder: string): string {
    return join(this.path, `${holder}.alive`);
  }
}
