// An escaped backslash is matched too, so that the text after it is not taken for an escape.
const UNFIT = /\\\\|\\ud[89a-f][\da-f]{2}|[\u007f-\u009f\u2028\u2029]/g;
const CONTROL = /[\u007f-\u009f\u2028\u2029]/;

/**
 * Makes the output of `JSON.stringify` fit for any reader. Half a character, which it writes as an escape that
 * strict parsers refuse, becomes U+FFFD. What a line reader or a terminal would act on is escaped.
 */
export function wireText(json: string): string {
  if (!json.includes('\\ud') && !CONTROL.test(json)) return json;
  return json.replace(UNFIT, (found) =>
    found === '\\\\' ? found : found.length > 1 ? '\\ufffd' : jsonEscape(found),
  );
}

function jsonEscape(unit: string): string {
  return `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
}
