// The tools that list, search, read, write and delete notes.
import { type Context, inject, Param, Tool, ToolError, z } from 'flowforge-mcp';
import { Notebook, noteName } from './notebook.js';

const NAME = "The note's name, without .md, e.g. 'groceries'.";
const READS = { annotations: { readOnlyHint: true, openWorldHint: false }, scopes: ['notes:read'] };
const OVERWRITES = {
  annotations: { destructiveHint: true, idempotentHint: true, openWorldHint: false },
  scopes: ['notes:write'],
};

abstract class NotesTool {
  constructor(@inject(Notebook) protected readonly notebook: Notebook) {}
}

@Tool({
  name: 'notes_list_notes',
  title: 'List notes',
  description:
    'List the names of all notes, sorted alphabetically. To find notes by what they say, use notes_search_notes.',
  siblings: ['notes_search_notes'],
  output: z.object({ names: z.array(z.string()) }),
  ...READS,
})
export class ListNotes extends NotesTool {
  async run(): Promise<{ names: string[] }> {
    return { names: await this.notebook.names() };
  }
}

const searchResult = z.object({
  matches: z.array(z.object({ name: z.string(), line: z.string() })),
  skipped: z.array(z.string()).optional().describe('Why each note that could not be read was not searched.'),
});

@Tool({
  name: 'notes_search_notes',
  title: 'Search notes',
  description:
    'Find the notes whose text contains a phrase, each with its first matching line, sorted by name. ' +
    'To see every name, use notes_list_notes.',
  output: searchResult,
  ...READS,
})
export class SearchNotes extends NotesTool {
  @Param(z.string().min(1), "Plain text to look for within one line, in any letter case, e.g. 'oat milk'.")
  query!: string;

  async run(ctx: Context): Promise<z.output<typeof searchResult>> {
    const query = this.query.toLowerCase();
    const matches = [];
    const skipped: string[] = [];
    for (const name of await this.notebook.names()) {
      ctx.signal.throwIfAborted();
      const text = await this.notebook.read(name).catch((error) => {
        if (!(error instanceof ToolError)) throw error;
        skipped.push(error.message);
        return '';
      });
      const line = text.split(/\r?\n/).find((one) => one.toLowerCase().includes(query));
      if (line !== undefined) matches.push({ name, line });
    }
    return { matches, ...(skipped.length > 0 && { skipped }) };
  }
}

@Tool({
  name: 'notes_read_note',
  title: 'Read a note',
  description:
    'Read the whole Markdown text of one note. If you do not know its exact name, call notes_list_notes first.',
  ...READS,
})
export class ReadNote extends NotesTool {
  @Param(noteName, NAME)
  name!: string;

  run(): Promise<string> {
    return this.notebook.read(this.name);
  }
}

@Tool({
  name: 'notes_write_note',
  title: 'Write a note',
  description:
    'Create a note, or replace the whole text of the one that has this name. The old text is lost. ' +
    'To add to a note, get its text with notes_read_note and write it all back.',
  ...OVERWRITES,
})
export class WriteNote extends NotesTool {
  @Param(noteName, NAME)
  name!: string;

  @Param(z.string(), 'The complete text of the note, in Markdown.')
  content!: string;

  async run(): Promise<string> {
    await this.notebook.write(this.name, this.content);
    return `Saved "${this.name}".`;
  }
}

@Tool({
  name: 'notes_delete_note',
  title: 'Delete a note',
  description:
    'Delete one note and its file. This cannot be undone, so the user is asked first if their client can ask.',
  ...OVERWRITES,
})
export class DeleteNote extends NotesTool {
  @Param(noteName, NAME)
  name!: string;

  async run(ctx: Context): Promise<string> {
    await this.notebook.find(this.name);
    if (ctx.can.elicit && !(await ctx.confirm(`Delete the note "${this.name}"?`)))
      throw new ToolError('The note was kept.');
    await this.notebook.delete(this.name);
    return `Deleted "${this.name}".`;
  }
}
