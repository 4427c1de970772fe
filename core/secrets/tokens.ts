// Finds tokens of well-known formats, whatever names them. The formats are loaded at the first use.

/** One expression without flags. A search with it takes linear time. */
export async function loadTokenPattern(): Promise<RegExp> {
  return (await import('./token-formats.js')).TOKEN;
}
