// Limits on the memory that a document takes when it is parsed, and on the size of the tools that are made from it.
import { Budget } from 'flowforge-mcp';
import { configError } from '../errors.js';

const MAX_PARSED_BYTES = 640_000_000;
const BASE_LISTING_CHARS = 50_000_000;
const LISTING_GROWTH = 20;

/** Counts an amount against a budget, and throws a config error once the budget is exceeded. */
export type Spend = (amount: number) => void;

/** For all the files of a document, in bytes as `sizeOf` estimates them. It refuses one before it fills the heap. */
export function memoryBudget(): Spend {
  return spendUpTo(
    MAX_PARSED_BYTES,
    'The document has so many values that it would take over 640 MB of memory. Split it.',
  );
}

/** For all the tools' listings, in characters. With `$ref`s, a small document can expand to any size. */
export function listingBudget(documentBytes: number): Spend {
  return spendUpTo(
    BASE_LISTING_CHARS + LISTING_GROWTH * documentBytes,
    `Written out, the tools take over 50 MB plus ${LISTING_GROWTH} times the document's size. Select fewer with \`tags\` or \`tools\`.`,
  );
}

function spendUpTo(limit: number, message: string): Spend {
  const budget = new Budget(limit);
  return (amount) => {
    budget.add(amount);
    if (budget.used > limit) throw configError('openapi-too-large', message);
  };
}
