// Parses the `.env` file that an entry's `envFile` names.

// `util.parseEnv` is not used: it joins an indented comment, a line of spaces or an empty value to the next line.
const ASSIGNMENT =
  /^[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*=(?:[ \t]*(["'`])((?:\\\2|(?!\2)[\s\S])*)\2[ \t]*(?:#.*)?$|(.*))/gm;

/** The variables in a `.env` file. A line that sets none is skipped. */
export function parseEnvFile(text: string): Record<string, string> {
  const assignments = text.replace(/\r\n?/g, '\n').matchAll(ASSIGNMENT);
  return Object.fromEntries(
    Array.from(assignments, ([, name, quote, quoted = '', bare]) => {
      if (bare !== undefined) return [name, bare.replace(/\s#.*/, '').trim()];
      return [name, quote === '"' ? quoted.replaceAll('\\n', '\n').replaceAll('\\"', '"') : quoted];
    }),
  );
}
