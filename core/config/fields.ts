// Schemas for the kinds of value that many config keys take.
import { z } from 'zod';

const LONGEST_TIMER = 2 ** 31 - 1;

// Flags and `${NAME}` give text, so numbers and switches may be written as text.
export const whole = (min: number, max = LONGEST_TIMER): z.ZodType<number, number | string> =>
  z.preprocess<unknown, z.ZodNumber, number | string>(
    (value) => (typeof value === 'string' && /^\d+$/.test(value) ? Number(value) : value),
    z.number().int().min(min).max(max),
  );
export const flag = z.union([z.boolean(), z.stringbool()], 'Write true or false');
export const toggle = flag.default(false);
export const texts = z.array(z.string().min(1));
