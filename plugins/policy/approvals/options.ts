// The config key `approvals`.
import { z } from 'flowforge-mcp';

const HOUR = 3_600_000;

/** `${NAME}` gives text, so a number may be written as text. */
const whole = (fallback: number, max: number) => z.coerce.number().int().min(1).max(max).default(fallback);
const duration = (fallback: number) => whole(fallback, 30 * 24 * HOUR);

const webhookSchema = z.strictObject({
  url: z.url({ protocol: /^https?$/, error: 'Write an http:// or https:// URL' }),
  secret: z
    .string()
    .regex(
      /^whsec_[A-Za-z\d+/]{22,}={0,2}$|^(?!whsec_).{16,}$/,
      'Write at least 16 characters, or whsec_ and at least 16 bytes in Base64',
    )
    .optional(),
});

export interface ApprovalOptions {
  /** How long a request waits for a decision. */
  readonly pendingMs: number;
  /** How long an approval waits for its call. */
  readonly approvedMs: number;
  /** How long the same call stays refused once its caller has been told of a rejection. */
  readonly rejectedMs: number;
  readonly maxPending: number;
  readonly maxPendingPerCaller: number;
  /** The most that one request may show. With the two counts, it bounds what is stored. */
  readonly maxBytes: number;
  readonly webhook?: { readonly url: string; readonly secret?: string };
}

export const approvalsSchema: z.ZodType<ApprovalOptions> = z
  .strictObject({
    pendingMs: duration(24 * HOUR),
    approvedMs: duration(HOUR),
    rejectedMs: duration(HOUR / 6),
    maxPending: whole(1000, 10_000),
    maxPendingPerCaller: whole(20, 10_000),
    maxBytes: whole(64 * 1024, 4 * 1024 * 1024),
    webhook: z.preprocess((url) => (typeof url === 'string' ? { url } : url), webhookSchema).optional(),
  })
  .prefault({});
