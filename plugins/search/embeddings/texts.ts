// The texts that are embedded for a tool.
import { type CatalogTool, clip } from 'flowforge-mcp';

export interface ToolTexts {
  /** Its name and description. */
  readonly whole: string;
  /** Its first sentence and its parameters. */
  readonly signature: string;
  /** The parts of its first paragraph. One vector blurs a tool that does several things. */
  readonly clauses: readonly string[];
}

const LONGEST_READ = 2000;
const LONGEST_TEXT = 300;
const LONGEST_SENTENCE = 200;
const MAX_CLAUSES = 6;
const MAX_PARAMETERS = 40;
const MAX_ENUM_VALUES = 6;
const HUMPS = /(?<=[\p{Ll}\p{N}])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/gu;
const MARKUP = /\]\([^()]*\)|https?:\/\/\S+|[`*[>#]/g;

const known = new WeakMap<CatalogTool, ToolTexts>();

export function textsOf(tool: CatalogTool): ToolTexts {
  const texts = known.get(tool) ?? readTexts(tool);
  known.set(tool, texts);
  return texts;
}

function readTexts({ listing, plugin }: CatalogTool): ToolTexts {
  const [fullName, prefix] = [spaced(listing.name), `${spaced(plugin)} `];
  const name = (fullName.startsWith(prefix) ? fullName.slice(prefix.length) : fullName) || listing.name;
  const description =
    clip(listing.description ?? '', LONGEST_READ)
      .replace(MARKUP, '')
      .trim() || name;
  const [sentence = ''] = description.split(/\n|(?<=[.!?])\s/, 1);
  const [paragraph = ''] = description.split(/\n\s*\n/, 1);
  const parameters = parametersOf(listing.inputSchema).join(', ');
  const clauses = oneLine(paragraph)
    .split(/[.!?,;:] /)
    .filter((clause) => clause.length > 3);
  return {
    whole: oneLine(`${name}: ${description}`),
    signature: oneLine(clip(sentence, LONGEST_SENTENCE) + (parameters && `: ${parameters}`)),
    clauses: clauses.length > 0 ? clauses.slice(0, MAX_CLAUSES) : [oneLine(name)],
  };
}

/** Their names and enum values. An object, such as an API's `body`, is replaced by its fields. */
function parametersOf(schema: unknown, isNested = false): string[] {
  // `select` shapes the answer of any tool of an API, and says nothing of what this one does.
  const entries = Object.entries(Object(Object(schema).properties)).filter(
    ([name]) => isNested || name !== 'select',
  );
  return entries.slice(0, MAX_PARAMETERS).flatMap(([name, parameter]) => {
    const { properties, enum: values } = Object(parameter);
    if (properties && !isNested) return parametersOf(parameter, true);
    const choices = Array.isArray(values) ? values.slice(0, MAX_ENUM_VALUES) : [];
    const words = choices.flatMap((value) =>
      typeof value === 'string' ? clip(value, LONGEST_SENTENCE) : [],
    );
    return spaced(name) + (words.length > 0 ? ` (${words.join(', ')})` : '');
  });
}

/** `getUser_byID` gives `get user by id`. */
function spaced(name: string): string {
  return name
    .slice(0, LONGEST_SENTENCE)
    .replace(HUMPS, ' ')
    .replace(/[^\p{L}\p{M}\p{N}]+/gu, ' ')
    .trim()
    .toLowerCase();
}

function oneLine(text: string): string {
  return clip(text.replace(/\s+/g, ' '), LONGEST_TEXT);
}
