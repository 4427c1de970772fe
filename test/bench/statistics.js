export function percentile(values, share) {
  return Float64Array.from(values).sort()[Math.ceil(values.length * share) - 1];
}

export function median(values) {
  const sorted = Float64Array.from(values).sort();
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}
