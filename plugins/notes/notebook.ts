import { randomUUID } from 'node:crypto';
import { lstat, mkdir, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { inject, NotFoundError, Notifier, OPTIONS, Service, z } from 'flowforge-mcp';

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

/** The Markdown files of one folder. A link is not a note, since it could point anywhere. */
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
    // Only a name that leads back to its own file.
    return names.filter((name) => noteName.safeParse(name).data === name).sort();
  }

  async read(name: string): Promise<string> {
    return new TextDecoder().decode(await readFile(await this.find(name)));
  }

  async write(name: string, text: string): Promise<void> {
    await mkdir(this.options.folder, { recursive: true });
    // A rename replaces a link instead of following it, and never leaves half a note.
    const draft = join(this.options.folder, `.${randomUUID()}`);
    try {
      await writeFile(draft, text);
      await rename(draft, this.pathOf(name));
    } finally {
      await rm(draft, { force: true });
    }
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
