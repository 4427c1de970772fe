// The texts that are embedded for a tool.
import { type CatalogTool, clip } from 'flowforge-mcp';
import { HUMPS } from '../terms.js';

export interface ToolTexts {
  /** Its name and description. */
  readonly whole: string;
  /** The parts of its first paragraph. One vector blurs a tool that does several things. */
  readonly clauses: readonly string[];
}

const LONGEST_READ = 2000;
const LONGEST_TEXT = 300;
const LONGEST_NAME = 200;
const MAX_CLAUSES = 6;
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
  const [paragraph = ''] = description.split(/\n\s*\n/, 1);
  const clauses = oneLine(paragraph)
    .split(/[.!?,;:] /)
    .filter((clause) => clause.length > 3);
  return {
    whole: oneLine(`${name}: ${description}`),
    clauses: clauses.length > 0 ? clauses.slice(0, MAX_CLAUSES) : [oneLine(name)],
  };
}

/** `getUser_byID` gives `get user by id`. */
function spaced(name: string): string {
  return name
    .slice(0, LONGEST_NAME)
    .split(HUMPS)
    .join(' ')
    .replace(/[^\p{L}\p{M}\p{N}]+/gu, ' ')
    .trim()
    .toLowerCase();
}

function oneLine(text: string): string {
  return clip(text.replace(/\s+/g, ' '), LONGEST_TEXT);
}
