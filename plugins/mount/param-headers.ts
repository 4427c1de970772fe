// Makes the `Mcp-Param-*` headers in which a 2026 server may ask for some arguments to be repeated.
import { fieldsOf, type Json } from './json.js';

// Printable ASCII is sent as it is. Anything else, and anything that already looks encoded, is sent as base64.
const PLAIN = /^(?!=\?base64\?)[!-~]([ -~]*[!-~])?$/;

type Declared = readonly [header: string, path: readonly string[]];

/**
 * A 2026 server may mark parameters with `x-mcp-header`, and then refuses a call that does not repeat them in
 * headers. This gives the function that makes those headers, if the schema has such marks.
 */
export function paramHeaders(schema: unknown): ((args: Json) => Record<string, string>) | undefined {
  const declared = marksIn(schema, []);
  if (declared.length === 0) return undefined;
  return (args) =>
    Object.fromEntries(
      declared.flatMap(([header, path]) => {
        const value = path.reduce<unknown>((parent, key) => fieldsOf(parent)[key], args);
        if (value === undefined || typeof value === 'object') return [];
        return [[`Mcp-Param-${header}`, encodeHeader(String(value))]];
      }),
    );
}

export function encodeHeader(text: string): string {
  return PLAIN.test(text) ? text : `=?base64?${Buffer.from(text).toString('base64')}?=`;
}

function marksIn(schema: unknown, path: readonly string[]): Declared[] {
  const { properties, 'x-mcp-header': header } = fieldsOf(schema);
  const nested = Object.entries(fieldsOf(properties)).flatMap(([key, child]) =>
    marksIn(child, [...path, key]),
  );
  return typeof header === 'string' ? [[header, path], ...nested] : nested;
}
