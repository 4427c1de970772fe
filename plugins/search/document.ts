// The texts and terms by which the index finds a tool.
import { type CatalogTool, walkSchema } from 'flowforge-mcp';
import { stemsOf, termsOf } from './terms.js';

/** The texts that a tool is found by. */
export interface Texts {
  /** Its own and its plugin's. */
  readonly names: string;
  readonly prose: string;
  /** Their names. */
  readonly parameters: string;
  readonly enumValues: string;
  readonly parameterProse: string;
}

/** A tool as the index takes it: each field is its terms, with spaces between. */
export interface IndexedTerms {
  readonly id: string;
  readonly purpose: string;
  readonly parameters: string;
}

/** Only this many characters of each text count, so that no listing can make the index large. */
const LONGEST_TEXT = 4000;
const LONGEST_PARAMETER_PROSE = 1000;

export function textsOf({ listing, plugin, tags }: CatalogTool): Texts {
  const visits = walkSchema(listing.inputSchema ?? {});
  const schemas = visits.map(({ schema }) => Object(schema) as Record<string, unknown>);
  const names = visits.map(({ role, at }) => role === 'property' && at?.name);
  const values = schemas.flatMap((schema) => schema.enum ?? schema.const);
  const title = listing.title ?? Reflect.get(listing.annotations ?? {}, 'title');
  return {
    names: joined([listing.name, plugin]),
    prose: joined([title, ...tags, listing.description]),
    parameters: joined(names),
    enumValues: joined(values.map((value) => (typeof value === 'number' ? String(value) : value))),
    parameterProse: joined(
      schemas.map(({ description }) => description),
      LONGEST_PARAMETER_PROSE,
    ),
  };
}

/** A name's words count twice. They are taken once each, so a prefix that repeats the plugin's adds nothing. */
export function documentOf(id: string, texts: Texts): IndexedTerms {
  const names = distinct(stemsOf(texts.names));
  const parameters = distinct([...termsOf(texts.parameters), ...stemsOf(texts.enumValues)]);
  return {
    id,
    purpose: [...names, ...names, ...termsOf(texts.prose)].join(' '),
    parameters: [...parameters, ...distinct(termsOf(texts.parameterProse))].join(' '),
  };
}

/** The terms of a tool's name, without its plugin's name in front. */
export function nameTermsOf({ listing, plugin }: CatalogTool): string[] {
  const [terms, prefix] = [termsOf(listing.name), termsOf(plugin)];
  const isPrefixed = prefix.length < terms.length && prefix.every((term, index) => terms[index] === term);
  return distinct(isPrefixed ? terms.slice(prefix.length) : terms);
}

function joined(values: readonly unknown[], length = LONGEST_TEXT): string {
  let text = '';
  for (const value of new Set(values)) {
    if (typeof value === 'string' && text.length < length)
      text += `${value.slice(0, length - text.length)}\n`;
  }
  return text;
}

function distinct(terms: string[]): string[] {
  return [...new Set(terms)];
}
