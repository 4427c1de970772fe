/** Up to this size, listing all that is wrong with a value is cheap whatever it holds. */
export const SMALL = 500;

/** About how many values there are in one, with those that repair may unpack from text. It stops past `limit`. */
export function sizeOf(value: unknown, limit = Infinity): number {
  if (typeof value === 'string') return /^\s*[[{]/.test(value) ? Math.ceil(value.length / 2) : 1;
  if (typeof value !== 'object' || value === null) return 1;
  let size = 1;
  for (const member of Array.isArray(value) ? value : Object.values(value)) {
    if (size > limit) break;
    size += sizeOf(member, limit - size);
  }
  return size;
}
