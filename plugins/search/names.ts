export const FIND = 'find_tools';
export const CALL_READ_ONLY = 'call_read_only_tool';
export const CALL = 'call_tool';

/** The names of this plugin's own three tools. */
export const OWN_NAMES: ReadonlySet<string> = new Set([FIND, CALL_READ_ONLY, CALL]);
