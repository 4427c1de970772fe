const [OPEN_BRACKET, OPEN_BRACE] = [91, 123];
const FOR_A_CONTAINER = 16;

/** What a piece of JSON counts as against a limit. Once parsed, `{}` takes twenty times its length. */
export function sizeOf(json: string | Uint8Array): number {
  let size = json.length;
  for (let index = 0; index < json.length; index++) {
    const unit = typeof json === 'string' ? json.charCodeAt(index) : json[index];
    if (unit === OPEN_BRACE || unit === OPEN_BRACKET) size += FOR_A_CONTAINER;
  }
  return size;
}
