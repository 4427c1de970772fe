// The tools that every server serves. They do almost nothing, so what is measured is the server around them.

const words = (text) => text.split(/\s+/);

const VERBS = words('get find read search fetch export count compare review summarize');
const NOUNS = words(`invoices orders tickets contracts shipments refunds quotes leads claims budgets
  payments reports audits licences bookings surveys coupons devices permits receipts
  meetings projects renewals returns samples statements tasks transfers vouchers warranties`);
const TEAMS = words(`sales billing support legal retail finance travel design research training
  security logistics marketing payroll purchasing quality host partners hiring events`);
const TOPICS = words(`amounts owners dates notes labels taxes regions currencies discounts deadlines
  approvals comments attachments addresses contacts priorities channels languages versions reminders
  totals balances limits fees ratings sources categories signatures schedules quantities
  prices margins risks outcomes reasons histories links templates reviewers milestones
  estimates deposits credits penalties carriers weights locations suppliers terms warnings
  forecasts targets shares bundles upgrades disputes consents exemptions intervals thresholds`);

export const STATUSES = ['open', 'closed', 'all'];

/** Up to 6,000 tools. They share a template, as generated tools do, yet pass the validator. */
export function toolsOf(count) {
  let seed = 1;
  const pick = () => {
    seed = (seed * 48_271) % 2_147_483_647;
    return TOPICS[seed % TOPICS.length];
  };
  return Array.from({ length: count }, (_, index) => {
    const verb = VERBS[index % VERBS.length];
    const noun = NOUNS[Math.floor(index / VERBS.length) % NOUNS.length];
    const team = TEAMS[Math.floor(index / VERBS.length / NOUNS.length)];
    const picked = new Set();
    while (picked.size < 10) picked.add(pick());
    const topics = [...picked];
    return {
      name: `${team}_${verb}_${noun}`,
      description:
        `${verb[0].toUpperCase()}${verb.slice(1)} the ${noun} that the ${team} team keeps for one customer. ` +
        `It covers ${topics.slice(0, 7).join(', ')}. It leaves out ${topics.slice(7).join(', ')}.`,
      annotations: { readOnlyHint: true },
    };
  });
}

/** Takes the server's own copy of zod. Each tool gets schemas of its own, as real tools have. */
export function parametersOf(z) {
  return {
    customer_id: z.string().describe("ID of the customer, e.g. 'cus_123'."),
    status: z.enum(STATUSES).describe("Which records to include: 'open', 'closed' or 'all'."),
    limit: z
      .number()
      .int()
      .min(1)
      .max(100)
      .optional()
      .describe('The most records to include, from 1 to 100.'),
  };
}

/** Repeats the call, so that an answer to any other call is seen to be wrong. */
export function answerOf(tool, { customer_id, status, limit }) {
  return JSON.stringify({ tool, customer_id, status, limit });
}

export function resultOf(tool, args) {
  return { content: [{ type: 'text', text: answerOf(tool, args) }] };
}
