// What a model has been shown of each tool during one task: its name, its parameters and its answer's fields.
const wordsOf = (text) => text.replaceAll('[]', '').match(/[\w.]*\w/g) ?? [];

/** The dotted paths in a JSON value. A list is passed through to its items, as `select` does. */
function pathsOf(value, prefix = '') {
  if (Array.isArray(value)) return value.flatMap((item) => pathsOf(item, prefix));
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, member]) => [
    prefix + key,
    ...pathsOf(member, `${prefix}${key}.`),
  ]);
}

export class Knowledge {
  #tools = new Map();

  /** Takes a whole listing, or a brief one. */
  addListing(listing) {
    const tool = this.#tools.get(listing.name) ?? { words: new Set(), fields: new Set(), isWhole: false };
    this.#tools.set(listing.name, tool);
    const { select, ...others } = listing.inputSchema?.properties ?? {};
    const parameters = listing.inputSchema
      ? [...pathsOf(others), select ? 'select' : '']
      : [listing.parameters];
    for (const word of parameters.join(' ').match(/\w+/g) ?? []) tool.words.add(word);
    for (const field of wordsOf(select?.description.split(' has: ')[1] ?? '')) tool.fields.add(field);
    tool.isWhole ||= 'inputSchema' in listing;
  }

  addAnswer(name, value) {
    for (const path of pathsOf(value)) this.#tools.get(name).fields.add(path);
  }

  hasTool(name) {
    return this.#tools.has(name);
  }

  hasWholeListing(name) {
    return this.#tools.get(name).isWhole;
  }

  hasParameters(name, args) {
    return pathsOf(args).every((path) => this.#tools.get(name).words.has(path.split('.').at(-1)));
  }

  hasFields(name, fields) {
    return fields.every((field) => this.#tools.get(name).fields.has(field));
  }
}
