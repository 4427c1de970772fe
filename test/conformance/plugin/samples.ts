import { Tool, type ToolOptions } from 'flowforge-mcp';

/** One pixel. */
export const PNG =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==';
/** A header and no samples. */
export const WAV = 'UklGRiQAAABXQVZFZm10IBAAAAABAAEAQB8AAEAfAAABAAgAZGF0YQAAAAA=';

export const IMAGE = { type: 'image', mimeType: 'image/png', data: PNG } as const;

/** `does` is the first sentence of the description. */
export function fixtureOptions(
  name: string,
  does: string,
): Pick<ToolOptions, 'name' | 'description' | 'annotations'> {
  const description = `${does} It is a conformance fixture and changes no data.`;
  return { name, description, annotations: { readOnlyHint: true } };
}

/** A tool that the suite calls by name. */
export function Fixture(name: string, does: string, more?: Partial<ToolOptions>): ReturnType<typeof Tool> {
  return Tool({ ...fixtureOptions(name, does), ...more });
}
