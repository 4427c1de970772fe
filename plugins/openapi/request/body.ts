// Encodes the `body` argument as JSON, JSON lines, text, a form, multipart or bytes.
import { randomUUID } from 'node:crypto';
import { ToolError } from 'flowforge-mcp';
import { essence, isJsonType, MEDIA_TYPE } from '../http.js';
import { asObject, isObject, type JsonObject, own } from '../json.js';
import { type Body, type Field, OTHER_FIELDS } from '../tool/endpoint.js';
import { type NamedInput, propertiesOf } from './name-clashes.js';
import {
  isExploded,
  joinPairs,
  namesOf,
  type Pair,
  pairs,
  percentEncode,
  scalarText,
  verbatim,
} from './styles.js';

const OCTETS = 'application/octet-stream';

export interface Payload {
  readonly type: string;
  readonly bytes: Buffer;
}

export function encodeBody(value: unknown, body: Body): Payload {
  const text = (content: string) => ({
    type: concrete(body.mediaType) ?? 'text/plain',
    bytes: Buffer.from(content),
  });
  switch (body.format) {
    case 'json':
      return text(JSON.stringify(value));
    case 'lines':
      return text([value].flat().reduce((lines: string, item) => `${lines}${JSON.stringify(item)}\n`, ''));
    case 'text':
      return text(scalarText(value));
    case 'form':
      return text(joinPairs(fieldsOf(value, body).flatMap(formPairs)));
    case 'multipart':
      return multipart(fieldsOf(value, body).flatMap(partsOf), body.mediaType);
    case 'binary': {
      const file = decodeBinary(asObject(value), 'body');
      // An API that declares one type may refuse any other label.
      return { bytes: file.bytes, type: concrete(body.mediaType) ?? file.type ?? OCTETS };
    }
  }
}

function concrete(mediaType: string | undefined): string | undefined {
  return mediaType !== undefined && MEDIA_TYPE.test(mediaType) ? mediaType : undefined;
}

interface FieldValue extends Field {
  readonly name: string;
  readonly value: unknown;
}

function fieldsOf(given: unknown, { fields }: Body): FieldValue[] {
  const fallbacks = [...fields].flatMap(([name, { fallback }]) =>
    fallback === undefined ? [] : [[name, fallback]],
  );
  const values: JsonObject = { ...Object.fromEntries(fallbacks), ...asObject(given) };
  return Object.entries(values).map(([name, value]) => ({
    ...(fields.get(name) ?? fields.get(OTHER_FIELDS)),
    name,
    value,
  }));
}

/** A form's fields, both those that are declared and those that are given. Any other body has none. */
export function formInputs(given: unknown, body: Body): NamedInput[] {
  if (body.format !== 'form' && body.format !== 'multipart') return [];
  const declared = propertiesOf([body.schema]);
  const values = asObject(given);
  return [...new Set([...declared.keys(), ...Object.keys(values)])].map((name) => {
    const field = body.fields.get(name);
    const style = field?.isBinary ? undefined : field?.style;
    const value = own(values, name);
    return {
      name,
      label: `body.${name}`,
      schemas: declared.get(name) ?? [],
      value: style && value,
      isExploded: style !== undefined && isExploded(style),
      sent: value === undefined ? [] : style ? namesOf(name, value, style) : [name],
    };
  });
}

/** A field without a style is sent once for each item of a list, unless its media type is JSON. */
function itemsOf({ value, mediaType = '' }: FieldValue): unknown[] {
  return Array.isArray(value) && !isJsonType(mediaType) ? value : [value];
}

function formPairs(field: FieldValue): Pair[] {
  const { name, value, style } = field;
  if (style) return pairs(name, value, style, percentEncode);
  return itemsOf(field).map((item) => [percentEncode(name), percentEncode(scalarText(item))]);
}

interface Part {
  readonly name: string;
  readonly bytes: Buffer;
  readonly type?: string;
  readonly filename?: string;
}

function partsOf(field: FieldValue): Part[] {
  const { name, value, style, isBinary } = field;
  if (style && !isBinary) {
    return pairs(name, value, style, verbatim).map(([key, text]) => ({
      name: key,
      bytes: Buffer.from(text),
    }));
  }
  const declared = concrete(field.mediaType);
  if (isBinary && value === null) return [];
  return (isBinary ? [value].flat() : itemsOf(field)).map((item) => {
    if (isBinary && isObject(item)) {
      const { bytes, type = declared ?? OCTETS, filename = name } = decodeBinary(item, `body.${name}`);
      return { name, bytes, type, filename };
    }
    const type = declared ?? (typeof item === 'object' && item !== null ? 'application/json' : undefined);
    return { name, bytes: Buffer.from(scalarText(item)), type };
  });
}

// `FormData` is not used: it cannot set the Content-Type of a part that is not a file, and it rewrites line ends.
function multipart(parts: readonly Part[], mediaType: string): Payload {
  const boundary = randomUUID();
  const quoted = (text: string) => `"${text.replace(/["\\\r\n]/g, encodeURIComponent)}"`;
  const chunks = parts.flatMap(({ name, bytes, type, filename }) => {
    const file = filename === undefined ? '' : `; filename=${quoted(filename)}`;
    const label = type ? `Content-Type: ${type}\r\n` : '';
    const head = `--${boundary}\r\nContent-Disposition: form-data; name=${quoted(name)}${file}\r\n${label}\r\n`;
    return [Buffer.from(head), bytes, Buffer.from('\r\n')];
  });
  return {
    type: `${concrete(essence(mediaType)) ?? 'multipart/form-data'}; boundary=${boundary}`,
    bytes: Buffer.concat([...chunks, Buffer.from(`--${boundary}--\r\n`)]),
  };
}

function decodeBinary(value: JsonObject, path: string): Omit<Part, 'name'> {
  const { base64, text, filename, mimeType } = value as Record<string, string | undefined>;
  if ((base64 === undefined) === (text === undefined)) {
    throw new ToolError(`${path} needs either base64 or text, and not both.`);
  }
  if (mimeType !== undefined && !MEDIA_TYPE.test(mimeType)) {
    throw new ToolError(`${path}.mimeType must be a media type, such as image/png.`);
  }
  // Buffer.from skips what it cannot decode, which would upload a damaged file.
  const digits = base64?.replace(/\s/g, '').replace(/={1,2}$/, '');
  if (digits !== undefined && (/[^\w+/-]/.test(digits) || digits.length % 4 === 1)) {
    throw new ToolError(`${path}.base64 is not base64. Give the encoded bytes alone, or use text.`);
  }
  const bytes = digits === undefined ? Buffer.from(text as string) : Buffer.from(digits, 'base64');
  return { bytes, type: mimeType, filename: filename || undefined };
}
