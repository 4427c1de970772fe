// YAML as a format for the editor. The library only locates values: its own printer would change other lines.
import {
  type CST,
  type Document,
  isAlias,
  isCollection,
  isPair,
  isScalar,
  type ParsedNode,
  parseDocument,
  stringify,
} from 'yaml';
import { EditError, type Format, type Member, syntaxError, type Value } from './tree.js';

/** Version 1.1 quotes more, such as `yes` and `1_000`, so every parser reads the same. A value stays on one line. */
const STYLE = {
  compat: 'yaml-1.1',
  lineWidth: 0,
  blockQuote: false,
  doubleQuotedAsJSON: true,
  aliasDuplicateObjects: false,
} as const;

export const yaml: Format = {
  tree(text) {
    const { contents } = documentOf(text);
    return contents && contents.range[0] < contents.range[1] ? locate(contents) : undefined;
  },
  parse(text) {
    const document = documentOf(text);
    try {
      return document.toJS({ maxAliasCount: 10_000 });
    } catch {
      throw new EditError('has an alias (*name) that cannot be resolved. Correct it.');
    }
  },
  // A file in this style may be JSON, as an rc file often is, and must stay so.
  bracketed: (value, indent) => escaped(JSON.stringify(value, undefined, indent)),
  block(value, indent) {
    // Only double quotes can hold an escape.
    const defaultStringType = /\\[nrtu]/.test(escaped(JSON.stringify(value))) ? 'QUOTE_DOUBLE' : 'PLAIN';
    const options = { ...STYLE, indent: indent.length, defaultStringType, defaultKeyType: 'PLAIN' } as const;
    return escaped(stringify(value, options)).replace(/\n$/, '');
  },
};

/** Escapes what JSON allows in a string, and YAML refuses or takes for a line break. */
function escaped(text: string): string {
  const code = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return text.replace(/[\x7f-\xa0\u2028\u2029\ufeff\ufffe\uffff]/g, code);
}

function documentOf(text: string): Document.Parsed {
  const document = parseDocument(text, { merge: true, keepSourceTokens: true, logLevel: 'error' });
  const [error] = document.errors;
  if (error) throw syntaxError(text, error.pos[0], 'YAML');
  return document;
}

function locate(node: ParsedNode): Value {
  const [start, end] = node.range;
  if (!isCollection(node)) return { start, end, style: isAlias(node) ? 'alias' : 'scalar', members: [] };
  const { items: tokens } = node.srcToken as { items: CST.CollectionItem[] };
  const members = node.items.map((item, index): Member => {
    const [key, held] = isPair(item) ? [item.key, item.value] : [undefined, item];
    const keyEnd = key?.range[1] ?? start;
    const value: Value = held ? locate(held) : { start: keyEnd, end: keyEnd, style: 'scalar', members: [] };
    // A member begins at its dash, anchor or tag, if it has one.
    const mark = tokens[index]?.start.find(({ type }) =>
      /^(seq-item-ind|explicit-key-ind|anchor|tag)$/.test(type),
    );
    return {
      key: key ? String(isScalar(key) ? key.source : key) : index,
      start: mark?.offset ?? key?.range[0] ?? value.start,
      end: value.end,
      value,
    };
  });
  if (node.flow) return { start, end, style: 'bracketed', members };
  // The library counts the comments after a block as part of it.
  return { start, end: members.at(-1)?.end ?? end, style: 'block', members };
}
