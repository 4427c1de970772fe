// Types that tie each route and method of FlowForge's API to its parameters, body and response.
import type { components, paths } from './openapi.generated.js';

/** A schema of `openapi.json`, by name. */
export type Model<Name extends keyof components['schemas']> = components['schemas'][Name];

export type Method = 'get' | 'post' | 'put' | 'patch' | 'delete';

/** The routes that take this method. */
export type Route<M extends Method> = {
  [R in keyof paths]: paths[R][M] extends { responses: unknown } ? R : never;
}[keyof paths];

/** What a request may say besides its parameters. */
export interface Extras {
  /** What the model should do next, by HTTP status. */
  readonly advice?: Readonly<Record<number, string>>;
  /** A value in the body that must not come back. */
  readonly secret?: string;
}

type Json<Holder> = Holder extends { content: { 'application/json': infer Body } } ? Body : undefined;

type Body<Operation> = Operation extends { requestBody: infer Holder } ? { body: Json<Holder> } : unknown;

/**
 * Unlike openapi-fetch's own argument, this is not generic in the value, so a misspelt optional field is a type error.
 */
export type Input<M extends Method, R extends keyof paths> = paths[R][M] extends { parameters: infer Given }
  ? Omit<Given, 'header' | 'cookie'> & Body<paths[R][M]> & Extras
  : never;

export type Output<M extends Method, R extends keyof paths> = paths[R][M] extends { responses: infer Answers }
  ? Json<Answers[keyof Answers & (200 | 201 | 204)]>
  : never;
