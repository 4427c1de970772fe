// JSON, with or without comments, as a format for the editor.
import { getNodeValue, type Node, type ParseError, parseTree } from 'jsonc-parser';
import { type Format, type Span, syntaxError, type Value } from './tree.js';

export const json: Format = {
  tree(text) {
    const root = rootOf(text);
    return root && locate(root);
  },
  parse(text) {
    try {
      // A tree takes ten times the time and the memory.
      return JSON.parse(text);
    } catch {
      const root = rootOf(text);
      // The clone's objects have a prototype, as all others do.
      return root && structuredClone(getNodeValue(root));
    }
  },
  bracketed: (value, indent) => JSON.stringify(value, undefined, indent),
};

function rootOf(text: string): Node | undefined {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (errors[0]) throw syntaxError(text, errors[0].offset, 'JSON');
  return root;
}

const spanOf = ({ offset, length }: Node): Span => ({ start: offset, end: offset + length });

function locate(node: Node): Value {
  const members = (node.children ?? []).map((child, index) => {
    const [key, value = child] = child.type === 'property' ? (child.children ?? []) : [];
    return { ...spanOf(child), key: key?.value ?? index, value: locate(value) };
  });
  return { ...spanOf(node), style: node.children ? 'bracketed' : 'scalar', members };
}
