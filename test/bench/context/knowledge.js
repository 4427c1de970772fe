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

const keysOf = (value) => pathsOf(value).map((path) => path.split('.').at(-1));

function readWhole({ inputSchema: { properties = {} } }) {
  return { parameters: keysOf(properties), aboutSelect: properties.select?.description ?? '' };
}

/** Such as `owner, body?: {title (a hint)}, select?: string[] (… has: id, user.login)`. */
function readBrief({ parameters }) {
  return {
    parameters: wordsOf(parameters.replace(/\([^)]*\)/g, '')),
    aboutSelect: /select\?: string\[\] \(([^)]*)/.exec(parameters)?.[1] ?? '',
  };
}

export class Knowledge {
  #tools = new Map();

  /** Takes a whole listing, or a brief one. */
  addListing(listing) {
    const tool = this.#tools.get(listing.name) ?? {
      parameters: new Set(),
      fields: new Set(),
      isWhole: false,
    };
    this.#tools.set(listing.name, tool);
    const { parameters, aboutSelect } = listing.inputSchema ? readWhole(listing) : readBrief(listing);
    for (const parameter of parameters) tool.parameters.add(parameter);
    for (const field of wordsOf(aboutSelect.split(' has: ')[1] ?? '')) tool.fields.add(field);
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
    return keysOf(args).every((key) => this.#tools.get(name).parameters.has(key));
  }

  hasFields(name, fields) {
    return fields.every((field) => this.#tools.get(name).fields.has(field));
  }
}
