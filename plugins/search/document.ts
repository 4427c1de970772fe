// The texts and terms by which the index finds a tool.
import { type CatalogTool, walkSchema } from 'flowforge-mcp';
import { CALLER, stemsOf, termsOf } from './terms.js';
import { traitsOf } from './traits.js';
import { USUAL_STATES } from './vocabulary.js';

/** The texts that a tool is found by. */
export interface Texts {
  /** Its own and its plugin's. */
  readonly names: string;
  /** Its title, its tags and its description's first paragraph. */
  readonly summary: string;
  readonly details: string;
  readonly isAboutCaller: boolean;
  /** What a tool that edits things can make of them: `closed`, `private`. */
  readonly states: string;
  /** Their names. */
  readonly parameters: string;
  readonly enumValues: string;
  readonly parameterProse: string;
}

/** A tool as the index takes it: each field is its terms, with spaces between. */
export interface IndexedTerms {
  readonly id: string;
  readonly purpose: string;
  readonly details: string;
  readonly states: string;
  readonly parameters: string;
}

/** Only this many characters of each text count, so that no listing can make the index large. */
const LONGEST_TEXT = 4000;
const LONGEST_PARAMETER_PROSE = 1000;
const PARAGRAPH_END = /\n\s*\n/;
const LINK_TARGET = /(?<=\])\(http[^\s)]*/g;
const CREATING = termsOf('create add new');
const STATE = /^(?:state|status)$/i;

export function textsOf(tool: CatalogTool): Texts {
  const { listing, plugin, tags } = tool;
  const { effect, nameTerms, isAboutCaller } = traitsOf(tool);
  const visits = walkSchema(listing.inputSchema ?? {});
  const schemas = visits.map(({ schema }) => Object(schema) as Record<string, unknown>);
  const names = visits.map(({ role, at }) => role === 'property' && at?.name);
  const values = schemas.flatMap((schema) => schema.enum ?? schema.const);
  const title = listing.title ?? Reflect.get(listing.annotations ?? {}, 'title');
  const description = joined([listing.description]).trim();
  // A new issue may be `closed` too, but to close one is to edit it.
  const isEdit = effect === 'change' && !nameTerms.some((term) => CREATING.includes(term));
  const [summary = ''] = description.split(PARAGRAPH_END, 1);
  return {
    names: joined([listing.name, plugin]),
    summary: joined([title, ...tags, summary]),
    details: description.slice(summary.length).replace(LINK_TARGET, ''),
    isAboutCaller,
    states: isEdit ? joined(visits.flatMap(statesOf)) : '',
    parameters: joined(names),
    enumValues: joined(values.map((value) => (typeof value === 'number' ? String(value) : value))),
    parameterProse: joined(
      // `select` names the fields of the answer, and nearly every answer has a user and a date.
      schemas.map(({ description }, index) => visits[index]?.at?.path !== 'select' && description),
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
    purpose: [
      ...names,
      ...names,
      ...termsOf(texts.summary),
      ...(texts.isAboutCaller ? [CALLER, CALLER] : []),
    ].join(' '),
    details: termsOf(texts.details).join(' '),
    states: distinct(termsOf(texts.states)).join(' '),
    parameters: [...parameters, ...distinct(termsOf(texts.parameterProse))].join(' '),
  };
}

/** An enum's values, or a flag's name. */
function statesOf({ schema, at }: ReturnType<typeof walkSchema>[number]): unknown[] {
  const { enum: values, type }: Record<string, unknown> = Object(schema);
  if (Array.isArray(values)) return values;
  if (type === 'boolean') return [at?.name];
  return type === 'string' && STATE.test(at?.name ?? '') ? [USUAL_STATES] : [];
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
