// Checks and compares vectors.

export const MAX_DIMENSIONS = 4096;

/** An embedder's vectors, each scaled to length 1. It throws unless they are finite and of one size. */
export function normalized(vectors: readonly ArrayLike<number>[]): Float32Array[] {
  return vectors.map((numbers) => {
    if (numbers.length === 0 || numbers.length > MAX_DIMENSIONS)
      throw new Error(`a vector has ${numbers.length} dimensions, and must have 1 to ${MAX_DIMENSIONS}`);
    if (numbers.length !== vectors[0]?.length) throw new Error('the vectors differ in size');
    const vector = Float32Array.from(numbers);
    const length = Math.sqrt(dot(vector, vector));
    if (!Number.isFinite(length)) throw new Error('a vector has a number that is not finite');
    return length === 0 ? vector : vector.map((value) => value / length);
  });
}

/** For vectors of length 1, this is their cosine similarity. */
export function dot(one: Float32Array, other: Float32Array): number {
  let sum = 0;
  for (let index = 0; index < one.length; index++) sum += (one[index] as number) * (other[index] as number);
  return sum;
}
