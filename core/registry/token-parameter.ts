import type { Entry } from '../model/entry.js';

const PARAMETER = {
  type: 'string',
  description: 'Leave this out, unless a result of this tool gave you a token and the user has agreed since.',
};

const known = new WeakMap<Entry, Entry>();

/** Adds `confirmation_token` to a tool that may write or ask, for `tools.confirmByToken`. A model sends only listed parameters. */
export function withTokenParameter(entry: Entry, mayAsk: boolean): Entry {
  const { listing } = entry;
  const { inputSchema, annotations } = listing;
  if (!inputSchema || (annotations?.readOnlyHint === true && !mayAsk)) return entry;
  let extended = known.get(entry);
  if (!extended) {
    const properties = { confirmation_token: PARAMETER, ...(inputSchema.properties as object) };
    extended = { ...entry, listing: { ...listing, inputSchema: { ...inputSchema, properties } } };
    known.set(entry, extended);
  }
  return extended;
}
