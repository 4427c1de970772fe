// Stores notes as the Markdown files of one folder.
import { lstat, mkdir, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import {
  EncodingError,
  inject,
  NotFoundError,
  Notifier,
  OPTIONS,
  readTextFile,
  replaceFile,
  Service,
  ToolError,
  z,
} from 'flowforge-mcp';

export const notesOptions = z.object({ folder: z.string().min(1).default('notes') });

/** No slash and no leading dot, so no name leads out of the folder. */
export const noteName = z
  .string()
  .max(80)
  .refine(
    (name) => /^[^./\\:*?"<>|\p{C}][^/\\:*?"<>|\p{C}]*$/u.test(name),
    'Use a plain name such as "groceries": no folder, leading dot or any of : * ? " < > |',
  )
  .transform((name) => name.replace(/(\.md)+$/, ''));

/** A symbolic link is not treated as a note, since it could point anywhere. */
@Service()
export class Notebook {
  constructor(
    @inject(OPTIONS) private readonly options: z.output<typeof notesOptions>,
    @inject(Notifier) private readonly notifier: Notifier,
  ) {}

  async names(): Promise<string[]> {
    const entries = await readdir(this.options.folder, { withFileTypes: true }).catch(ifMissing([]));
    const files = entries.filter((entry) => entry.isFile() && entry.name.endsWith('.md'));
    const names = files.map(({ name }) => name.slice(0, -'.md'.length));
    // Skip a file that no valid name maps to, such as `.hidden.md` or `a.md.md`.
    return names.filter((name) => noteName.safeParse(name).data === name).sort();
  }

  async read(name: string): Promise<string> {
    try {
      return readTextFile(await this.find(name));
    } catch (error) {
      throw error instanceof EncodingError ? new ToolError(`The note "${name}" ${error.message}`) : error;
    }
  }

  async write(name: string, text: string): Promise<void> {
    if (text.includes('\0')) throw new ToolError('A note is text, and cannot hold a NUL character.');
    await mkdir(this.options.folder, { recursive: true });
    const path = this.pathOf(name);
    // `replaceFile` would follow a link.
    if ((await lstat(path).catch(ifMissing(undefined)))?.isSymbolicLink()) await rm(path);
    await replaceFile(path, text);
    this.announce(name);
  }

  async delete(name: string): Promise<void> {
    await rm(await this.find(name));
    this.announce(name);
  }

  /** The path of a note that exists. */
  async find(name: string): Promise<string> {
    const stats = await lstat(this.pathOf(name)).catch(ifMissing(undefined));
    if (!stats?.isFile())
      throw new NotFoundError(`There is no note "${name}". notes_list_notes gives the names.`);
    return this.pathOf(name);
  }

  private pathOf(name: string): string {
    return join(this.options.folder, `${name}.md`);
  }

  private announce(name: string): void {
    this.notifier.resourceUpdated(`notes://${encodeURIComponent(name)}`);
  }
}

function ifMissing<T>(fallback: T): (error: NodeJS.ErrnoException) => T {
  return (error) => {
    if (error.code === 'ENOENT') return fallback;
    throw error;
  };
}
