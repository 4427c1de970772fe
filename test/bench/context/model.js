// Stands in for a model during one task. It follows the same rules in every mode, and uses no tool, parameter or
// field that it has not been shown. A step is `{ tool, args, fields }`, where `fields` are those needed of the answer.
import { Knowledge } from './knowledge.js';
import { QUERIES } from './queries.js';

const PREFIX = 'gitea_';
const PAGE_SIZE = 50;

export class Model {
  misses = 0;
  #known = new Knowledge();

  /** With `guessesFields`, the model gets every field's name right without having seen it. */
  constructor(conversation, listings, { guessesFields = false } = {}) {
    this.conversation = conversation;
    this.guessesFields = guessesFields;
    this.listed = new Set(listings.map(({ name }) => name));
    for (const listing of listings) this.#known.addListing(listing);
  }

  /** One object is not worth a look-up of its fields, so it comes whole unless they are known. */
  async get(step) {
    return (await this.#call(step, 'call_read_only_tool')).value;
  }

  async write(step) {
    return (await this.#call(step, 'call_tool')).value;
  }

  /** A list that has no pages, and so no sample of one item. */
  async listUnpaged(step) {
    await this.#learnParameters(step);
    if (!this.#knowsFields(step)) await this.#readListing(PREFIX + step.tool);
    return this.get(step);
  }

  /** Every item of a list, with only the fields that are needed. */
  async list(step) {
    const pageOf = (page) => ({
      ...step,
      args: { ...step.args, limit: PAGE_SIZE, ...(page > 1 && { page }) },
    });
    await this.#learnFields(pageOf(1));
    const items = [];
    for (let page = 1; items.length === (page - 1) * PAGE_SIZE; page++)
      items.push(...(await this.get(pageOf(page))));
    return items;
  }

  /** The lines of a text that contain `word`. */
  async grep(step, word) {
    const { text, _meta } = await this.#call(step, 'call_read_only_tool');
    const id = _meta?.['flowforge-mcp/result']?.id;
    const lines = id ? (await this.conversation.call('read_result', { id, grep: word })).text : text;
    return lines.split('\n').filter((line) => line.includes(word));
  }

  /** Runs a script, after learning of the steps in it. Their `args` are examples. */
  async run(runner, steps, code) {
    for (const [, tool] of code.matchAll(/tools\.(\w+)/g)) {
      if (!steps.some((step) => PREFIX + step.tool === tool)) throw new Error(`No step describes ${tool}.`);
    }
    for (const step of steps) await this.#learnFields(step);
    return parse((await this.conversation.call(runner, { code: code.trim().replace(/^ +/gm, '') })).text);
  }

  async #call(step, caller) {
    await this.#learnParameters(step);
    const name = PREFIX + step.tool;
    const canSelect =
      step.fields && this.#knowsFields(step) && this.#known.hasParameters(name, { select: [] });
    const args = { ...step.args, ...(canSelect && { select: step.fields }) };
    const result = await (this.listed.has(name)
      ? this.conversation.call(name, args)
      : this.conversation.call(caller, { name, arguments: args }));
    const value = parse(result.text);
    this.#known.addAnswer(name, value);
    return { ...result, value };
  }

  async #learnParameters({ tool, args }) {
    const name = PREFIX + tool;
    for (const query of QUERIES[tool]) {
      if (this.#known.hasTool(name)) break;
      await this.#search(query);
      if (!this.#known.hasTool(name)) this.misses++;
    }
    if (!this.#known.hasTool(name)) throw new Error(`No search found ${name}.`);
    if (!this.#known.hasParameters(name, args)) await this.#readListing(name);
    if (!this.#known.hasParameters(name, args))
      throw new Error(`${name} does not list ${JSON.stringify(args)}.`);
  }

  /** From the whole listing, or else from a sample answer of one item. */
  async #learnFields(step) {
    await this.#learnParameters(step);
    if (!this.#knowsFields(step)) await this.#readListing(PREFIX + step.tool);
    if (!this.#knowsFields(step)) await this.get({ ...step, args: { ...step.args, limit: 1 } });
    if (!this.#knowsFields(step)) throw new Error(`${step.tool} did not show ${step.fields}.`);
  }

  #knowsFields({ tool, fields = [] }) {
    return this.guessesFields || this.#known.hasFields(PREFIX + tool, fields);
  }

  async #readListing(name) {
    if (!this.#known.hasWholeListing(name)) await this.#search(name);
  }

  async #search(query) {
    const { structuredContent } = await this.conversation.call('find_tools', { query });
    for (const listing of structuredContent.tools) this.#known.addListing(listing);
  }
}

function parse(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
