const STYLES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33 };

export type Paint = (style: keyof typeof STYLES, text: string) => string;

export function painter(isColored: boolean | undefined): Paint {
  return (style, text) => (isColored ? `\x1b[${STYLES[style]}m${text}\x1b[0m` : text);
}
