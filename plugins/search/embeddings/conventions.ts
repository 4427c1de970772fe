// How each family of models expects to be used, as its model card says.

export interface Conventions {
  /** How a local model's tokens become one vector. An endpoint does that itself. */
  readonly pooling: 'mean' | 'cls';
  readonly queryPrefix: string;
  readonly toolPrefix: string;
}

const PLAIN: Conventions = { pooling: 'mean', queryPrefix: '', toolPrefix: '' };
const INSTRUCTION = 'Represent this sentence for searching relevant passages: ';

const FAMILIES: readonly (readonly [name: RegExp, conventions: Partial<Conventions>])[] = [
  [/arctic-embed(2|.*-v2)/i, { pooling: 'cls', queryPrefix: 'query: ' }],
  [/bge-\w+-en|arctic-embed|mxbai-embed-large/i, { pooling: 'cls', queryPrefix: INSTRUCTION }],
  [/bge-/i, { pooling: 'cls' }],
  [/\be5-(small|base|large)/i, { queryPrefix: 'query: ', toolPrefix: 'passage: ' }],
  [/nomic-embed-text/i, { queryPrefix: 'search_query: ', toolPrefix: 'search_document: ' }],
];

/** `model` is a name or a folder, of which only the last part counts. */
export function conventionsOf(model: string): Conventions {
  const name = model.split(/[\\/]/).findLast(Boolean) ?? '';
  return { ...PLAIN, ...FAMILIES.find(([family]) => family.test(name))?.[1] };
}
