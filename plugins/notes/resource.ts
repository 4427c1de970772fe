// Serves each note as a `notes://NAME` resource.
import { inject, Param, Resource } from 'flowforge-mcp';
import { Notebook, noteName } from './notebook.js';

@Resource({
  uri: 'notes://{name}',
  name: 'note',
  title: 'A note',
  description: 'The text of one note. Subscribers hear when a tool writes or deletes it.',
  mimeType: 'text/markdown',
  scopes: ['notes:read'],
})
export class NoteResource {
  @Param(noteName, "The note's name, e.g. 'groceries'.", {
    complete: async (typed, { resolve }) =>
      (await resolve(Notebook).names()).filter((name) => name.startsWith(typed)),
  })
  name!: string;

  constructor(@inject(Notebook) private readonly notebook: Notebook) {}

  run(): Promise<string> {
    return this.notebook.read(this.name);
  }
}
