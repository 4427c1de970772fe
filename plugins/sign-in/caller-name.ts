// Checks the name of a caller, for a key's owner or a block.
import { usageError } from 'flowforge-mcp';

/** A caller as the operator has typed it. */
export function callerIn(typed: string): string {
  const caller = typed.trim();
  if (/^\P{Cc}{1,512}$/u.test(caller)) return caller;
  throw usageError(
    "Give a key's name, or a person's sub, email or ISSUER#SUB: one line of up to 512 characters.",
  );
}
