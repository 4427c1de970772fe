// Masks a plugin's secrets in what it sends to a client.
import type { SecretMask } from '../model/entry.js';
import { parseJson, stringifyJson } from '../model/exact-json.js';
import { isObject, type JsonObject } from '../model/json.js';

/** A password such as "user" or "text" must not break the protocol's own keys and values. */
const PROTOCOL_WORDS: ReadonlySet<string> = new Set(
  (
    'content contents structuredContent isError type text image audio resource resource_link data blob uri name ' +
    'title description mimeType size annotations audience priority messages role user assistant completion values ' +
    'total hasMore method params message mode form url requestedSchema properties required object string number ' +
    'integer boolean array items enum default progress log level logger debug info notice warning error critical ' +
    'alert emergency'
  ).split(' '),
);

/** A JSON value without the secrets. It is the same object if it held none. */
export function maskValue<T>(value: T, secrets: SecretMask | undefined): T {
  if (!secrets || secrets.isEmpty) return value;
  const json = stringifyJson(value);
  const masked = secrets.maskJson(json, PROTOCOL_WORDS);
  return masked === json ? value : (parseJson(masked) as T);
}

/** As `maskValue`, but a file that holds a secret is left out whole, since masking would corrupt it. */
export function maskResult(result: JsonObject, secrets: SecretMask | undefined): JsonObject {
  const masked = maskValue(result, secrets);
  if (masked === result) return result;
  const { content, contents, messages } = masked;
  return {
    ...masked,
    ...(Array.isArray(content) && { content: content.map(withoutMaskedFile) }),
    ...(Array.isArray(contents) && { contents: contents.map(withoutMaskedBlob) }),
    ...(Array.isArray(messages) && {
      messages: messages.map((message) => ({ ...message, content: withoutMaskedFile(message.content) })),
    }),
  };
}

const LEFT_OUT = '[A file is left out here: it holds a credential.]';

function withoutMaskedFile(block: JsonObject): JsonObject {
  if (isMasked(block.data)) return { type: 'text', text: LEFT_OUT };
  return isObject(block.resource) ? { ...block, resource: withoutMaskedBlob(block.resource) } : block;
}

function withoutMaskedBlob(resource: JsonObject): JsonObject {
  return isMasked(resource.blob) ? { uri: resource.uri, mimeType: 'text/plain', text: LEFT_OUT } : resource;
}

/** A masked secret is written in brackets, which Base64 never has. */
function isMasked(base64: unknown): boolean {
  return typeof base64 === 'string' && base64.includes('[');
}
