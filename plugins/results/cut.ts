// The hook that keeps a large result, and sends a preview instead.
import {
  Budget,
  type Call,
  type CallResult,
  Catalog,
  Hook,
  inject,
  isForModels,
  type Listing,
  OPTIONS,
  Setup,
  sizeOf,
  stringifyJson,
} from 'flowforge-mcp';
import { BLOCK_CHARS, isCopyOf, labelOf, textOf } from './blocks.js';
import { KeptResults } from './kept-results.js';
import { limitsFor, type Options } from './options.js';
import { type Split, split } from './preview.js';
import { QuotaExceeded } from './quota.js';
import { previewChars } from './text.js';

/** With this in its `_meta`, a result asks for a lower limit than `maxChars`. */
const MAX_CHARS_KEY = 'flowforge-mcp/max-chars';
/** With this, it asks that no item of its JSON's lists be shown in part. */
const WHOLE_ITEMS_KEY = 'flowforge-mcp/whole-items';
/** For the notes on a cut, in a preview that fills the limit. */
const NOTES_CHARS = 400;
const MIB = 1024 * 1024;

/** The memory of the results that wait for the store, in all and for each caller. The host holds each about three times. */
const waiting = new Budget(192 * MIB, 128 * MIB);

@Hook('afterCall')
export class CutLargeResults {
  constructor(
    @inject(OPTIONS) private readonly options: Options,
    @inject(KeptResults) private readonly kept: KeptResults,
    @inject(Catalog) private readonly catalog: Catalog,
    @inject(Setup) private readonly setup: Setup,
  ) {}

  run(call: Call, result: CallResult): Promise<CallResult> | undefined {
    const { ownLimit, isWholeItems } = takeRequests(result);
    const configured = limitsFor(this.options, call.ctx).maxChars;
    const maxChars = Math.min(configured, ownLimit);
    // A nested call's result goes to code, and a page of read_result has its own limit.
    if (call.kind !== 'tool' || call.parent !== undefined || call.plugin === this.setup.name)
      return undefined;
    const chars = charsOf(result, result.structuredContent);
    const { resultBytes } = this.setup.limits;
    if (chars <= maxChars && !isOver(result, chars, resultBytes)) return undefined;
    const tool = this.listingForApps(call);
    if (tool && !isForModels(tool)) return undefined;
    const hasPage = Boolean(Object(Object(tool?._meta).ui).resourceUri);
    const structured = hasPage ? undefined : result.structuredContent;
    const limit = Math.min(maxChars, resultBytes / 4);
    if ((hasPage ? charsOf(result, undefined) : chars) <= limit) return undefined;
    const usual = previewChars(configured);
    const preview = Math.min(usual, Math.floor(0.8 * limit));
    const wholeItems = isWholeItems ? Math.max(limit - NOTES_CHARS, preview) : undefined;
    const sizes = { preview, beside: preview + usual, wholeItems };
    return this.keep(call, result, split(result, structured, sizes));
  }

  private async keep(call: Call, result: CallResult, { whole, preview }: Split): Promise<CallResult> {
    const { ctx, name } = call;
    // For objects, `sizeOf` already allows for their copies.
    const bytes = sizeOf(result.content) + Math.ceil(sizeOf(result.structuredContent) / 3);
    if (waiting.used > 0 && !waiting.fits(bytes, ctx.callerId))
      return preview(undefined, 'too many large results came at once');
    waiting.add(bytes, ctx.callerId);
    try {
      return preview(await this.kept.keep(whole, call));
    } catch (err) {
      ctx.log.warn({ err }, `a large result of ${name} was cut, and could not be kept`);
      return preview(undefined, err instanceof QuotaExceeded ? err.message : "the server's store failed");
    } finally {
      waiting.add(-bytes, ctx.callerId);
    }
  }

  /** A client that shows Apps gives the App, and not the model, its structured content and its own tools' results. */
  private listingForApps({ ctx, name }: Call): Listing | undefined {
    if (!ctx.capabilities.extensions?.['io.modelcontextprotocol/ui']) return undefined;
    return this.catalog.all(ctx).find(({ listing }) => listing.name === name)?.listing;
  }
}

/** Removes what the result's `_meta` asks of this plugin, and gives it. */
function takeRequests(result: CallResult): { ownLimit: number; isWholeItems: boolean } {
  const { [MAX_CHARS_KEY]: limit, [WHOLE_ITEMS_KEY]: wholeItems, ...others } = result._meta ?? {};
  if ((limit ?? wholeItems) !== undefined) result._meta = Object.keys(others).length > 0 ? others : undefined;
  const ownLimit = typeof limit === 'number' && limit >= 1 ? limit : Number.POSITIVE_INFINITY;
  return { ownLimit, isWholeItems: wholeItems === true };
}

/** What a model would read. A text that repeats the structured content counts once. */
function charsOf({ content = [] }: CallResult, structured: unknown): number {
  const texts = content.flatMap((block) => {
    const text = textOf(block);
    return text === undefined ? [] : [labelOf(block) ?? '', text];
  });
  const json = structured === undefined ? '' : stringifyJson(structured);
  const isCopied = json !== '' && texts.some((text) => isCopyOf(json, text));
  return texts.reduce(
    (sum, text) => sum + text.length,
    (isCopied ? 0 : json.length) + BLOCK_CHARS * Math.max(content.length - 1, 0),
  );
}

/** JSON takes at most six bytes for a character, and a result may have each twice, so most need not be measured. */
function isOver(result: CallResult, chars: number, resultBytes: number): boolean {
  return 12 * chars > resultBytes && Buffer.byteLength(stringifyJson(result)) > resultBytes;
}
