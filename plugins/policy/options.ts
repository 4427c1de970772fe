// The options of the config keys `policies` and `approvals`.
import { scopesSchema, z } from 'flowforge-mcp';
import { type ApprovalOptions, approvalsSchema } from './approvals/options.js';

export type Action = 'deny' | 'confirm' | 'approve';

export interface PolicyOptions {
  /** `policies[N]` unless the operator has named it. */
  readonly name: string;
  readonly tools: readonly string[];
  readonly when?: string;
  readonly action: Action;
  readonly mode: 'enforce' | 'warn';
  /** The scope, or `anyOf`, that an approver needs. */
  readonly by?: string;
  readonly message?: string;
}

export interface Options {
  readonly policies: readonly PolicyOptions[];
  readonly approvals: ApprovalOptions;
}

const text = z.string().trim().min(1);

const whenSchema = z
  .string('Write a CEL expression as a string, in quotes')
  .superRefine(async (source, ctx) => {
    const { compileCondition } = await import('./condition/index.js');
    await compileCondition(source).catch(({ message }: Error) => ctx.addIssue({ code: 'custom', message }));
  });

/** One scope or `{ anyOf }`, in the form that `holdsScopes` takes. */
const approverSchema = z
  .preprocess((by) => (typeof by === 'string' ? [by] : by), scopesSchema)
  .refine(
    (scopes) => scopes.length === 1,
    'Write one scope, or { anyOf: [a, b] }. For two approvers, write two policies',
  )
  .transform(([scope]) => scope as string);

const policySchema = z
  .strictObject({
    name: text.max(100).optional(),
    tools: z
      .array(text, 'Write a list of names or globs, such as ["gitea_*"]')
      .min(1, 'An empty list matches no tool. Leave it out to match all')
      .default(['*']),
    when: whenSchema.optional(),
    action: z.enum(
      ['deny', 'confirm', 'approve'],
      'Write deny, confirm or approve. To only record, add `mode: warn`',
    ),
    mode: z.enum(['enforce', 'warn']).default('enforce'),
    by: approverSchema.optional(),
    message: text.optional(),
  })
  .refine(({ action, by }) => action !== 'approve' || by !== undefined, {
    path: ['by'],
    message: 'With `action: approve`, give the scope that an approver needs, such as `by: lead`',
  })
  .refine(({ action, by }) => action === 'approve' || by === undefined, {
    path: ['by'],
    message: 'Only `action: approve` has an approver. Remove it, or change the action',
  });

const policiesSchema = z
  .array(policySchema)
  .transform((policies) => policies.map((one, index) => ({ ...one, name: one.name ?? `policies[${index}]` })))
  .superRefine((policies, ctx) => {
    for (const [index, { name }] of policies.entries()) {
      if (policies.findIndex((other) => other.name === name) === index) continue;
      const message = 'An earlier policy has this name, so the audit could not tell them apart. Rename one';
      ctx.addIssue({ code: 'custom', path: [index, 'name'], message });
    }
  });

export const optionsSchema: z.ZodType<Options> = z.strictObject({
  policies: policiesSchema.default([]),
  approvals: approvalsSchema,
});
