// An `Endpoint` is what a call needs to know of its operation. It has no reference to the document, so that can be
// freed.
import type { JsonObject } from '../json.js';

export type ParameterLocation = 'path' | 'query' | 'header' | 'cookie';

/** How a parameter or a form field is serialized: OpenAPI's `style`, `explode` and `allowReserved`. */
export interface Style {
  readonly style: string;
  readonly explode: boolean;
  readonly allowReserved: boolean;
}

export interface Parameter extends Style {
  /** Its name on the wire. */
  readonly name: string;
  readonly location: ParameterLocation;
  /** Its name in the tool. */
  readonly argument: string;
  /** As the tool lists it. */
  readonly schema: JsonObject;
  /** The value is sent as JSON text. */
  readonly isJson: boolean;
  /** Sent when the argument is left out. */
  readonly fallback: unknown;
}

/** One field of a form or a multipart body. */
export interface Field {
  /** Without one, a list repeats the field and an object is JSON. */
  readonly style?: Style;
  readonly mediaType?: string;
  readonly isBinary?: boolean;
  readonly fallback?: unknown;
}

/** The key in `Body.fields` for a form's `additionalProperties`. */
export const OTHER_FIELDS: unique symbol = Symbol('other fields');
export type FieldName = string | typeof OTHER_FIELDS;

export interface Body {
  readonly format: 'json' | 'lines' | 'form' | 'multipart' | 'text' | 'binary';
  /** As declared, so it may be a range such as `image/*`. */
  readonly mediaType: string;
  /** As the tool lists it. */
  readonly schema: JsonObject;
  readonly fields: ReadonlyMap<FieldName, Field>;
}

export interface Endpoint {
  readonly method: string;
  readonly server: URL;
  /** With its placeholders, and any query that the document wrote into it. */
  readonly path: string;
  readonly parameters: readonly Parameter[];
  readonly body: Body | undefined;
  /** The tool's input schema. */
  readonly input: JsonObject;
  readonly accept: string;
  readonly takesSelect: boolean;
}

export const PLACEHOLDER = /\{([^{}]+)\}/g;
export const DOT_SEGMENT = /(^|\/)(\.|%2e){1,2}(\/|$)/i;
