// Reads an answer's bytes as text or as a file, and tells whether they were cut short.
import { isUtf8 } from 'node:buffer';
import { decodeText, type HttpResponse, NetworkError, type Reply, type Secrets } from 'flowforge-mcp';
import { essence, isJsonType, isTextType } from '../http.js';

/** Matches the start of JSON that needs a closing character: an array, an object or a string. */
const JSON_OPENER = /^\s*[[{"]/;

type Block = NonNullable<Reply['content']>[number];

export function textOf(bytes: Buffer, type: string): string | undefined {
  if (isJsonType(type) || isTextType(type)) return decodeText(bytes, type);
  // Some servers add a charset to every type, and any bytes are valid in Latin-1. So here they must be UTF-8.
  const mayBeText = type === '' || /^(?!image\/|audio\/).*;\s*charset=/i.test(type);
  return mayBeText && isUtf8(bytes) ? decodeText(bytes) : undefined;
}

/**
 * For a body that did not parse, or whose `text` could not be decoded. Without Content-Length or chunking, a broken
 * connection looks like the end of the body, and only unclosed JSON shows it.
 */
export function assertComplete({ headers }: HttpResponse, bytes: Buffer, text: string | undefined): void {
  const type = headers.get('content-type') ?? '';
  if (!isJsonType(type) || headers.has('content-length') || headers.has('transfer-encoding')) return;
  if (text === undefined ? endsEarly(bytes, type) : JSON_OPENER.test(text))
    throw new NetworkError('CUT_SHORT', 'the connection was closed before the JSON was complete');
}

/** For JSON that cannot be decoded: whether it ends within a character, or is not closed. */
function endsEarly(bytes: Buffer, type: string): boolean {
  if (decodeText(bytes, type, true) !== undefined) return true;
  const letters = bytes.toString('latin1').replaceAll('\0', '').trimEnd();
  return JSON_OPENER.test(letters) && !/[\]}"]/.test(letters.slice(-1));
}

/** Text in an unknown encoding may hold a secret that is escaped, or that has a NUL beside each letter. */
export function holdsSecret(bytes: Buffer, isText: boolean, secrets: Secrets): boolean {
  if (!isText) return secrets.areIn(bytes);
  const letters = bytes.toString('latin1').replaceAll('\0', '');
  return secrets.areIn(bytes) || secrets.mask(letters) !== letters;
}

/** Whether it is an image, audio, video or a PDF, which a model takes whole or not at all. */
export function isMedia(type: string): boolean {
  return (
    /^(image|audio|video)\/|^application\/pdf$/.test(essence(type)) && !isJsonType(type) && !isTextType(type)
  );
}

export function binaryBlock(bytes: Buffer, type: string, uri: string): Block {
  const mimeType = essence(type) || 'application/octet-stream';
  const data = bytes.toString('base64');
  if (mimeType.startsWith('image/')) return { type: 'image', data, mimeType };
  if (mimeType.startsWith('audio/')) return { type: 'audio', data, mimeType };
  return { type: 'resource', resource: { uri, mimeType, blob: data } };
}
