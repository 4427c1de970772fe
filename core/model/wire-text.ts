// Makes JSON text safe to send to any parser, line reader or terminal.

// An escaped backslash is matched too, so that the text after it is not taken for an escape.
const UNFIT = /\\\\|\\ud[89a-f][\da-f]{2}|[\u007f-\u009f\u2028\u2029]/g;
const CONTROL = /[\u007f-\u009f\u2028\u2029]/;

/**
 * Takes the output of `JSON.stringify`. A lone surrogate, which strict parsers refuse, becomes U+FFFD. Control
 * characters and Unicode line separators are escaped.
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
