import { Tool } from 'flowforge-mcp';

/** One pixel. */
export const PNG =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==';
/** A header and no samples. */
export const WAV = 'UklGRiQAAABXQVZFZm10IBAAAAABAAEAQB8AAEAfAAABAAgAZGF0YQAAAAA=';

export const IMAGE = { type: 'image', mimeType: 'image/png', data: PNG } as const;

/** A tool that the suite calls by name. `does` is the first sentence of its description. */
export function Fixture(name: string, does: string): ReturnType<typeof Tool> {
  return Tool({
    name,
    description: `${does} It is a conformance fixture and changes no data.`,
    annotations: { readOnlyHint: true },
  });
}
