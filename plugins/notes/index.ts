// The notes plugin: Markdown notes in a folder. It is the example in docs/plugins.md.
import { definePlugin } from 'flowforge-mcp';
import { notesOptions } from './notebook.js';
import { NoteResource } from './resource.js';
import { DeleteNote, ListNotes, ReadNote, SearchNotes, WriteNote } from './tools.js';

export default definePlugin({
  name: 'notes',
  options: notesOptions,
  tools: [ListNotes, SearchNotes, ReadNote, WriteNote, DeleteNote],
  resources: [NoteResource],
});
